"""The other tests here rely on really running 0.1.0."""

import pytest

from support import released
from support.agents import agent

REPORT = """
import shutil
version = subprocess.run(["punchlist", "--version"], capture_output=True, text=True).stdout
Path("seen").write_text(f"{shutil.which('punchlist')}\\n{version}")
"""


def test_the_release_and_its_agents_run_the_released_code(project, release):
    old = release.on(project)
    old.configure(agent(old, "w", REPORT))
    old.run("add", "a")
    old.run("dispatch", "--agent", "w")
    program, version = old.read("seen").splitlines()
    assert (program, version.split()[-1]) == (release.punchlist, "0.1.0")
    loaded, _ = old.script("import punchlist; print(punchlist.__file__)").communicate()
    assert loaded.startswith(str(release.folder))


def test_a_history_without_the_release_gets_advice(project, tmp_path, monkeypatch):
    project.commit()
    monkeypatch.setattr(released, "REPOSITORY", project.root)
    with pytest.raises(RuntimeError, match="git fetch --unshallow"):
        released.Release(tmp_path / "release")
