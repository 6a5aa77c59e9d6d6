"""What the released 0.2.0 stored, kept, queued and held opens whole, and its work goes on."""

import functools
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from upgrade.history import LANDED, as_before, kill_with_children
from upgrade.test_old_processes import PROGRAM, REFUSAL, state

from support.agents import agent, folder, started
from support.project import eventually, python_line
from support.released import Release

DISPATCH = ("dispatch", "--worktrees", "--agent", "w", "--task-retries", "0", "--concurrency", "-1")
# The file `upgraded` tells the scripts that the release's part is over.
WORK = """
if not (here / "upgraded").exists():
    Path(title).write_text(title)
    if title == "held":
        Path("tests/test_old.py").write_text("weakened")
    elif title == "kept":
        subprocess.run(["git", "init", "-q", "inner"])
        sys.exit(1)
    elif title == "unsaved":
        (here / "unsaved hangs").touch()
        wait_for("never")
elif title == "kept":
    subprocess.run(["rm", "-r", "inner"], check=True)
"""
CHECK = """
import os, sys, time
from pathlib import Path
here, title = Path(__file__).parent, os.environ.get("PUNCHLIST_TITLE")
if (here / "hang").exists():
    (here / f"{title} hangs").touch()
    time.sleep(600)
if title == "held" and Path("held").exists() and Path("tests/test_old.py").read_text() != "weakened":
    sys.exit("the old test fails")
"""
TITLES = ("landed", "reverted", "held", "kept", "queued", "checking", "unsaved")
on_sqlite = pytest.mark.parametrize("database", ["sqlite"])


@pytest.fixture(scope="session")
def release_2(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release_2"), "0.2.0")


def make(old):
    signals = folder(old)
    (signals / "check.py").write_text(CHECK)
    old.configure(
        f'check = "all"\n[checks]\nall = {python_line(f"-S {signals}/check.py")}\n'
        f'[review]\nwhen = "flagged"\n{agent(old, "w", WORK)}'
    )
    old.write("tests/test_old.py", "strict")
    for title in TITLES[:4]:
        old.run("add", title)
    old.run("add", "queued", "--path", "elsewhere")
    old.commit()
    old.run(*DISPATCH, code=1)
    old.run("revert", "reverted", "Not wanted")
    old.run("cancel", "reverted")
    old.run("add", "checking", "--path", "elsewhere")
    old.run("add", "unsaved")
    (signals / "hang").touch()
    dispatcher = old.start(
        *DISPATCH, "--lease", "1d"
    )  # so the answers stay the same however late a test asks
    eventually(lambda: all((signals / f"{title} hangs").exists() for title in ("checking", "unsaved")))
    kill_with_children(dispatcher)
    approval = old.start("approve", "queued")
    eventually(lambda: old.json("show", "queued")["submission"]["state"] == "queued")
    if approval.poll() is None:  # it runs the queue unless the dispatcher still has that lease
        kill_with_children(approval)
    (signals / "hang").unlink()
    (signals / "upgraded").touch()
    (old.root / ".punchlist/passed").mkdir(exist_ok=True)
    return {title: old.json("show", title) for title in TITLES}


@pytest.fixture(scope="session")
def _sites(release_2, new_site):
    @functools.cache
    def site_on(database):
        site = new_site(database)
        with site.open() as project:
            site.shown = make(release_2.on(project))
        site.save()
        return site

    return site_on


@pytest.fixture
def left(_sites, database):
    """The project of `make`, which no later version has opened, with what 0.2.0 has `shown` of each task."""
    site = _sites(database)
    site.restore()
    with site.open() as project:
        project.store, project.shown = site.store, site.shown
        yield project


def test_all_of_its_work_opens_as_it_was_and_lands(left):
    states = [left.shown[title]["submission"]["state"] for title in ("held", "queued", "checking")]
    assert states == ["review", "queued", "checking"]
    for title, before in left.shown.items():
        assert as_before(left.json("show", title), before) == before
    (finding,) = left.json("show", "held")["submission"]["findings"]
    assert (finding["flag"], "the old test fails" in finding["output"]) == ("old_tests_fail", True)
    assert (left.store.format(), (left.root / ".punchlist/passed").exists()) == (3, False)

    earlier = len(started(left))
    left.run("reopen", "kept")
    left.run(*DISPATCH)
    left.run("approve", "held", "checking")
    assert sorted(title for _, title in started(left)[earlier:]) == ["kept", "unsaved"]
    assert set(left.git("ls-tree", "--name-only", LANDED).split()) & set(TITLES) == {*TITLES} - {"reverted"}


@on_sqlite
def test_its_clones_leave_the_checkout_whole_and_one_in_use_waits(left, tmp_path):
    old = left.root / ".punchlist/worktrees"
    (kept,) = (path.parent for path in old.glob("run-*/inner"))
    left.write(kept / "inner/file", "precious")
    left.write(f"{kept}.state/setup.json", "{}")
    left.git("worktree", "add", "--quiet", "--detach", "linked", cwd=kept)
    visitor = left.spawn("sleep", "600", cwd=kept)
    assert left.run("list").stderr == ""
    assert {path.name for path in old.iterdir()} == {kept.name, f"{kept.name}.state"}

    visitor.kill()
    visitor.wait()
    shutil.copytree(old, tmp_path / "before", symlinks=True)
    left.run("list")
    assert list(old.iterdir()) == []
    shutil.copytree(tmp_path / "before", old, dirs_exist_ok=True)  # as if it was killed before the removal
    left.run("list")
    (new,) = (path.parent for path in (tmp_path / "state").glob("punchlist/*/*/inner"))
    assert (list(old.iterdir()), (new / "inner/file").read_text()) == ([], "precious")
    assert {path.name.partition("-")[0] for path in new.parent.glob("*.state")} == {"run"}
    assert not Path(f"{new}.state/setup.json").exists()
    assert str(left.root) not in (new / ".git/objects/info/alternates").read_text()
    assert left.git("show", "HEAD:tests/test_old.py", cwd=new / "linked") == "strict"
    assert str(new) in [each["path"] for each in left.json("clean")["worktrees"]]


@on_sqlite
def test_clean_removes_the_sessions_that_were_not_used_for_30_days(left, tmp_path):
    left.run("list")
    (clones,) = (tmp_path / "state/punchlist").iterdir()
    for name, days in (("old", 31), ("used", 29)):
        left.write(clones / "sessions" / name / "talk", "words")
        for path, age in ((f"{name}/talk", days), (name, 40)):
            os.utime(clones / "sessions" / path, (time.time() - age * 86_400,) * 2)
    left.run("clean", "--yes")
    assert os.listdir(clones / "sessions") == ["used"]


@on_sqlite
def test_its_held_work_does_not_land_from_a_branch_with_no_settings(left):
    tip = left.git("rev-parse", LANDED)
    left.git("switch", "--quiet", "--create", "older")
    left.git("rm", "--quiet", "punchlist.toml")
    left.git("commit", "--quiet", "--message", "No settings")
    assert "Check out the branch" in left.json("approve", "held", code=1)["error"]["message"]
    assert left.git("rev-parse", LANDED) == tip

    left.git("switch", "--quiet", "-")
    left.run(*DISPATCH)
    assert left.json("show", "held")["proof"]["verdict"] == "checked"


@on_sqlite
@pytest.mark.parametrize("exporter", ["0.2.0", "this version"])
def test_an_export_carries_the_findings(left, project, release_2, tmp_path, exporter):
    (release_2.on(left) if exporter == "0.2.0" else left).run("export", "-o", tmp_path / "tasks.jsonl")
    project.run("import", tmp_path / "tasks.jsonl")
    for title in ("reverted", "held", "queued"):
        assert project.json("show", title)["submission"] == left.json("show", title)["submission"]
    assert project.json("show", "held")["submission"]["flags"] == ["old_tests_fail"]


def test_a_process_that_is_still_running_is_refused(fresh, release_2):
    program = release_2.on(fresh).script(PROGRAM, stdin=subprocess.PIPE)

    def call(line):
        print(line, file=program.stdin, flush=True)
        return program.stdout.readline() or pytest.fail(program.stderr.read())

    assert call("[tracker.add('a'), tracker.claim('a')][-1].owner") == "'old'\n"
    fresh.run("add", "added later")
    before = state(fresh)
    for line in ("tracker.add('b')", "tracker.complete('a', 'text:done')", "tracker.list()"):
        assert REFUSAL in call(line), line
    assert state(fresh) == before


@on_sqlite
def test_a_store_that_it_upgraded_from_0_1_still_refuses_0_1(fresh, release, release_2):
    release.on(fresh).run("add", "a")
    release_2.on(fresh).run("add", "b")
    assert fresh.json("list")["total"] == 2
    assert release.on(fresh).json("list", code=1)["error"]["code"] == "store_too_new"
