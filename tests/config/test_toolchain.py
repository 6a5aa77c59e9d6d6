"""The check and the `setup` that `init` finds."""

import tomllib

import pytest

from punchlist.config import toolchain

JEST = '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}}'
PROJECT = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest"]\n'
PIP = "python3 -m venv .venv && .venv/bin/python -m pip install --quiet"


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        (
            {"requirements.txt": "flask", "tests/test_a.py": ""},
            ".venv/bin/python -m pytest -q",
            f"{PIP} -r requirements.txt pytest",
        ),
        ({"pyproject.toml": PROJECT}, ".venv/bin/python -m pytest -q", f"{PIP} -e '.[test]' pytest"),
        (
            {"pyproject.toml": '[project]\n[dependency-groups]\ndev = ["pytest", "ruff"]'},
            ".venv/bin/python -m pytest -q",
            f"{PIP} -e . 'pytest' 'ruff'",
        ),
        ({"pyproject.toml": PROJECT, "uv.lock": ""}, "uv run --extra test pytest -q", "uv sync --extra test"),
        (
            {"pyproject.toml": "[tool.poetry]\n# pytest"},
            "poetry run pytest -q",
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
        ),
        ({"tests/test_a.py": "import unittest"}, "python -m unittest discover -s tests", ""),
        ({"package.json": JEST, "package-lock.json": ""}, "npm test", "npm ci"),
        (
            {"package.json": "\ufeff" + JEST, "pnpm-lock.yaml": ""},
            "pnpm test",
            "pnpm install --frozen-lockfile",
        ),
        ({"package.json": JEST, "yarn.lock": ""}, "yarn test", "yarn install --frozen-lockfile"),
        ({"package.json": JEST, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn test", "yarn install --immutable"),
        (
            {"package.json": '{"workspaces": ["a"]}'},
            "npm test --workspaces --if-present",
            "npm install --no-package-lock",
        ),
        (
            {"Cargo.toml": "[workspace]", "package.json": '{"dependencies": {"a": "1"}}'},
            "cargo test --workspace",
            "",
        ),
        ({"go.mod": "module a", "package.json": "not JSON"}, "go test ./...", ""),
    ],
)
def test_each_kind_of_project_gets_its_own_lines(project, files, check, setup):
    for name, text in files.items():
        project.write(name, text)
    assert toolchain.of(str(project.root))[:2] == (check, setup)


def test_init_writes_them_only_with_a_yes(project):
    (project.root / "punchlist.toml").unlink()
    project.write("package.json", JEST)
    project.write("pnpm-lock.yaml", "")
    assert project.json("-C", ".", "init")["suggested_setup"] == "pnpm install --frozen-lockfile"
    assert tomllib.loads(project.read("punchlist.toml")) == {}
    project.run("init", "--yes")
    written = tomllib.loads(project.read("punchlist.toml"))
    assert (written["checks"]["tests"]["run"], written["dispatch"]) == (
        "pnpm test",
        {"setup": "pnpm install --frozen-lockfile"},
    )
    assert project.json("init", "--yes")["changed"] == []
