"""The `setup` line that installs a project's dependencies."""

import json
import posixpath
import re
from collections.abc import Collection

from .. import git
from ..git.repository import Repository
from ..model.errors import some

_PIP = "python3 -m venv .venv && .venv/bin/pip install"
# For each kind of project, the first file that it has decides.
_KINDS = (
    {
        "uv.lock": "uv sync",
        "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
        "requirements.txt": f"{_PIP} -r requirements.txt",
        "pyproject.toml": f"{_PIP} -e .",
        "setup.py": f"{_PIP} -e .",
    },
    {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install",
        "package-lock.json": "npm ci",
        "package.json": "npm install --no-package-lock",
    },
    {"Gemfile": "bundle install --path vendor/bundle"},
)
_MANIFEST = "|".join(
    [*(re.escape(name) for kind in _KINDS for name in kind), r"requirements.*\.txt", r"setup\.cfg"]
)


def setup_line(names: Collection[str]) -> str:
    """For a project with these files at its top. Cargo and Go fetch what they need by themselves."""
    lines = (next((line for name, line in kind.items() if name in names), None) for kind in _KINDS)
    return " && ".join(filter(None, lines))


def advice(repository: Repository, commit: str, *, has_dependencies: bool) -> str:
    """A line for a failed check, if the commit may need other dependencies than it had."""
    if not repository.untracked().dependencies or not git.commit_of(repository.root):
        return ""
    changed = [
        path
        for path in repository.changed_files("HEAD", commit)
        if re.fullmatch(_MANIFEST, posixpath.basename(path))
    ]
    lacks_packages = not has_dependencies and any(
        each.endswith("node_modules") for each in repository.untracked().dependencies
    )
    if not (changed or lacks_packages) or not (
        line := setup_line(git.listed(repository.root, "ls-tree", "--name-only", commit))
    ):
        return ""
    cause = (
        f"The check had your installed packages, and {some(changed)} changed."
        if changed and has_dependencies
        else "The check had none of your checkout's packages."
    )
    return f"\n{cause} `setup = {json.dumps(line)}` under [dispatch] in punchlist.toml installs them."
