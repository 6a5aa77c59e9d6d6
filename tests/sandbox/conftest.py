import os
import sys

import pytest

from punchlist.config.schema import SandboxSettings
from punchlist.execution.sandbox import support
from support.sandboxed import Sandboxed


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The person's. Of the variables of whoever runs the tests, only PATH is left."""
    if sys.platform == "win32":
        pytest.skip("The agents are shell scripts.")
    path = tmp_path.resolve() / "home"
    path.mkdir()
    (path / ".gitconfig").write_text(
        '[user]\nname = Ann\nemail = ann@example.invalid\n[protocol "file"]\nallow = always\n'
    )
    for name in set(os.environ) - {"PATH", "GIT_CONFIG_NOSYSTEM", "PYTEST_CURRENT_TEST", "REQUIRE_POSTGRES"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return path


@pytest.fixture
def machine(home):
    if isinstance(found := support.of(SandboxSettings()), str):
        pytest.skip(f"There is no sandbox: {found}")
    return found


@pytest.fixture
def overlays(machine):
    if not machine.has_overlays:
        pytest.skip("This bubblewrap has no overlays.")


@pytest.fixture
def box(home, machine):
    with Sandboxed(home) as project:
        yield project


@pytest.fixture
def bare(home):
    """For what holds on a machine with no sandbox too."""
    with Sandboxed(home) as project:
        yield project


@pytest.fixture
def on_path(home, monkeypatch):
    """Programs in `~/tools/bin` come first."""
    monkeypatch.setenv("PATH", f"{home}/tools/bin:{os.environ['PATH']}")
