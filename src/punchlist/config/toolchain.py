"""Telling from a project's files how it is installed and how its tests are run."""

import contextlib
import json
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

MANIFEST = (
    r"uv\.lock|poetry\.lock|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|package(-lock)?\.json|pnpm-lock\.yaml"
    r"|yarn\.lock|bun\.lockb?|Gemfile(\.lock)?"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")  # names of extras and dependency groups
_REQUIREMENTS = r"requirements([-_./](base|dev|test|tests|testing))?\.txt|(dev|test)[-_]requirements\.txt"
_SIGNS_OF_PYTEST = (
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "requirements*.txt",
    "requirements/*.txt",
)
# A file, and the usual command of a project that has it. These fetch what they need by themselves.
_OTHERS = {
    "go.mod": "go test ./...",
    "pom.xml": "mvn -q test",
    "gradlew": "./gradlew test",
    "mix.exs": "mix test",
}


class Toolchain(NamedTuple):
    check: str | None = None
    setup: str = ""
    is_installed: bool = False  # whether the checkout already has what `setup` would make


def of(folder: str) -> Toolchain:
    """The check is the first language's that has tests. `setup` installs for all."""
    root = _Files(folder)
    found = [each for each in (_python(root), _rust(root), _node(root), _ruby(root)) if each]
    checks = [each.check for each in found] + [command for name, command in _OTHERS.items() if root.has(name)]
    if re.search(r"(?m)^test\s*:", root.text("Makefile")):
        checks.append("make test")
    needed = [each for each in found if each.setup and (each.check or not any(checks[: len(found)]))]
    return Toolchain(
        next(filter(None, checks), None),
        " && ".join(each.setup for each in needed),
        all(each.is_installed for each in needed),
    )


class _Files:
    def __init__(self, folder: str) -> None:
        self._root = Path(folder)

    def matching(self, *patterns: str) -> list[str]:
        return sorted(
            path.relative_to(self._root).as_posix()
            for pattern in patterns
            for path in self._root.glob(pattern)
        )

    def has(self, *patterns: str) -> bool:
        return bool(self.matching(*patterns))

    def text(self, name: str) -> str:
        with contextlib.suppress(OSError):
            return (self._root / name).read_text("utf-8-sig", "replace")
        return ""

    def table(self, name: str) -> dict[str, Any]:
        with contextlib.suppress(ValueError):
            found = json.loads(self.text(name)) if name.endswith(".json") else tomllib.loads(self.text(name))
            return found if isinstance(found, dict) else {}
        return {}


def _python(root: _Files) -> Toolchain | None:
    manifest, runner = root.table("pyproject.toml"), _python_runner(root)
    environment = next((name for name in (".venv", "venv") if root.has(f"{name}/pyvenv.cfg")), "")
    extras = [
        name for name in manifest.get("project", {}).get("optional-dependencies", {}) if name in _FOR_TESTS
    ]
    groups = [name for name in manifest.get("dependency-groups", {}) if name in _FOR_TESTS]
    if root.has("uv.lock"):
        options = "".join(
            [
                *(f" --extra {each}" for each in extras),
                *(f" --group {each}" for each in groups if each != "dev"),
            ]
        )
        return Toolchain(runner and f"uv run{options} {runner}", f"uv sync{options}", bool(environment))
    if root.has("poetry.lock") or "poetry" in manifest.get("tool", {}):
        return Toolchain(
            runner and f"poetry run {runner}",
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
            bool(environment),
        )
    files = root.matching("*requirements*.txt", "requirements/*.txt")
    wanted = [f"-r {name}" for name in files if re.fullmatch(_REQUIREMENTS, name)]
    if "project" in manifest or root.has("setup.py"):
        wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    if not (wanted or environment):
        return Toolchain(runner) if runner else None
    listed = [
        each for group in groups for each in manifest["dependency-groups"][group] if isinstance(each, str)
    ]
    wanted += [
        *(f"'{each}'" for each in listed if "'" not in each),
        *(["pytest"] if runner == "pytest -q" and "pytest" not in listed else []),
    ]
    python = f"{environment or '.venv'}/bin/python"
    setup = f"python3 -m venv {environment or '.venv'} && {python} -m pip install --quiet {' '.join(wanted)}"
    check = runner and f"{python} -m {runner.removeprefix('python -m ')}"
    return Toolchain(check, setup if wanted else "", bool(environment))


def _python_runner(root: _Files) -> str | None:
    is_named = any(re.search(r"\bpytest\b", root.text(name)) for name in root.matching(*_SIGNS_OF_PYTEST))
    if is_named or root.has("pytest.ini", "pytest.toml", "conftest.py", "test*/conftest.py"):
        return "pytest -q"
    tests = root.matching("test*.py", "test*/test*.py")
    if tests and all(
        re.search(r"(?m)^(import|from) unittest\b(?!\.mock| import mock)", root.text(name))
        for name in tests[:50]
    ):
        folder = tests[0].rpartition("/")[0]
        return "python -m unittest" + (
            f" discover -s {folder}" if folder and not root.has(f"{folder}/__init__.py") else ""
        )
    return "pytest -q" if tests else None


def _node(root: _Files) -> Toolchain | None:
    if not (manifest := root.table("package.json")):
        return None
    named = str(manifest.get("packageManager", "")).partition("@")[0]
    locks = {"pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"), "yarn": ("yarn.lock",), "bun": ("bun.lock*",)}
    tool = (
        named
        if named in (*locks, "npm")
        else next((name for name, files in locks.items() if root.has(*files)), "npm")
    )
    is_locked = root.has(locks[tool][0] if tool in locks else "package-lock.json")
    frozen = " --immutable" if tool == "yarn" and root.has(".yarnrc.yml") else " --frozen-lockfile"
    setup = (
        f"{tool} install{frozen * is_locked}"
        if tool != "npm"
        else "npm ci"
        if is_locked
        else "npm install --no-package-lock"
    )
    scripts = manifest.get("scripts")
    script = str(scripts.get("test", "")) if isinstance(scripts, dict) else ""
    has_workspaces = "workspaces" in manifest or root.has("pnpm-workspace.yaml")
    if script and "no test specified" not in script:
        check = "bun run test" if tool == "bun" else f"{tool} test"
    else:
        check = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm --recursive test"}.get(
            tool, ""
        ) * has_workspaces
    has_packages = (
        is_locked or has_workspaces or manifest.get("dependencies") or manifest.get("devDependencies")
    )
    return Toolchain(check or None, setup if has_packages else "", root.has("node_modules", ".pnp.cjs"))


def _rust(root: _Files) -> Toolchain | None:
    return (
        Toolchain("cargo test" + (" --workspace" if "workspace" in root.table("Cargo.toml") else ""))
        if root.has("Cargo.toml")
        else None
    )


def _ruby(root: _Files) -> Toolchain | None:
    return Toolchain("bundle exec rspec") if root.has(".rspec") else None
