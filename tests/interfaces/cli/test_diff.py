"""What `diff` shows of a task's work, and that nothing can hide a change from it."""

import contextlib
import os
import sys

import pytest

from punchlist.landing import diffs, submissions
from punchlist.model.diff import MAX_PATCH
from support.agents import agent
from support.internals import context_of
from support.project import python_line
from support.queued_work import LANDED, Queue

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal and file names")


def changed(project, before, after):
    """The diff between two sets of files. None deletes a file."""
    commits = []
    for files in (before, after):
        for name, content in files.items():
            path = project.root / name
            path.unlink() if content is None else path.write_bytes(content)
        commits.append(project.commit())
    return diffs.between(str(project.root), *commits)


def on_terminal(project, *arguments, **env):
    ours, theirs = os.openpty()
    process = project.start(*arguments, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": ""} | env)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while more := screen.read(4096):
            shown += more
    assert process.wait() == 0
    return shown.decode().replace("\r\n", "\n")


def test_it_shows_the_submission_and_then_the_commit_that_landed(project):
    queue = Queue(project)
    queue.submit("a", "b")
    waiting = project.json("diff", "b")
    assert (waiting["base"], waiting["head"]) == (
        queue.submission("b")["base"],
        queue.submission("b")["head"],
    )
    project.run("land")
    landed = project.json("diff", "b")
    assert [landed["base"], landed["head"]] == project.git("rev-parse", f"{LANDED}~", LANDED).split()
    assert landed["submission"]["state"] == "landed"
    assert landed["files"] == waiting["files"]
    assert project.run("diff", "b", "--stat").stdout == "added    b.work  +1 -0\n1 file changed, +1 -0\n"
    assert "patch" not in project.json("diff", "b", "--stat")["files"][0]


def test_without_a_submission_it_shows_a_commit_proof_or_saved_work(project, tracker):
    first = project.commit()
    project.write("saved", "so far\n")
    second = project.commit()
    proven, begun, _ = (tracker.add(title) for title in ("proven", "begun", "untouched"))
    project.run("done", proven.id, "--proof", f"commit:{first[:10]}")
    submissions.keep_work(context_of(tracker), begun.id, None, second)
    assert [file["path"] for file in project.json("diff", "proven")["files"]] == ["punchlist.toml"]
    assert "+so far\n" in project.run("diff", "begun").stdout
    assert "has no diff" in project.run("diff", "untouched", code=1).stderr
    submissions.keep_work(context_of(tracker), begun.id, None, "1" * 40)
    assert "is not in this repository" in project.run("diff", "begun", code=1).stderr


def test_the_patch_in_a_pipe_applies(project):
    project.write("dos", "one\r\n")
    queue = Queue(project)
    queue.submit("a")
    project.write("dos", "one\r\n-- two\r\n")
    project.write("a folder/é", "diff --git a/x b/x\nno end")
    project.git("add", "dos", "a folder")
    project.git("commit", "-m", "Work")
    project.run("done", queue.tracker.add("b", check="none").id, "--proof", "commit:HEAD")
    shown = project.start("diff", "b")
    assert project.spawn("git", "apply", "--index", "--reverse", stdin=shown.stdout).wait() == 0
    assert project.git("write-tree") == project.git("rev-parse", "HEAD~^{tree}")
    assert shown.stderr.read() == ""


def test_no_setting_or_attribute_hides_a_change(project, monkeypatch):
    project.commit()
    settings = {
        "diff.external": "true",
        "diff.quiet.textconv": "true",
        "diff.quiet.binary": "true",
        "diff.noprefix": "true",
        "diff.suppressBlankEmpty": "true",
        "color.ui": "always",
        "core.bigFileThreshold": "1",
    }
    for setting in settings.items():
        project.git("config", *setting)
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=0")
    attributes = {".gitattributes": b"a -diff\nb binary\nc diff=quiet\n"}
    diff = changed(project, dict.fromkeys("abc", b"\nold\n"), dict.fromkeys("abc", b"\nnew\n") | attributes)
    assert [file.patch.partition("\n--- ")[2] for file in diff.files[1:]] == [
        f"a/{name}\n+++ b/{name}\n@@ -1,2 +1,2 @@\n \n-old\n+new\n" for name in "abc"
    ]


def test_a_project_in_a_subfolder_is_shown_changes_outside_it(project):
    project.write("inner/file", "kept\n")
    diff = changed(project, {}, {"outer": b"new\n"})
    assert diffs.between(str(project.root / "inner"), diff.base, diff.head).files == diff.files != []


@posix
def test_each_kind_of_change_is_one_record(project):
    moved = b"a line\n" * 20
    before = {"gone": b"x\n", "link": b"x\n", "old name": moved, "run": b"x\ny\n", "z": b"1\n"}
    base = changed(project, {}, before).head
    (project.root / "link").unlink()
    (project.root / "link").symlink_to("z")
    (project.root / "run").chmod(0o755)
    odd = 'new\n"name"\x1b'
    after = {"gone": None, "old name": None, odd: moved, "picture": bytes(range(256)), "z": b"++ 2\n3\n"}
    diff = diffs.between(str(project.root), base, changed(project, {}, after).head)
    assert [file[:6] for file in diff.files] == [
        ("gone", None, "deleted", 0, 1, False),
        ("link", None, "type_changed", 1, 1, False),
        (odd, "old name", "renamed", 0, 0, False),
        ("picture", None, "added", 0, 0, True),
        ("run", None, "modified", 0, 0, False),
        ("z", None, "modified", 2, 1, False),
    ]
    assert "new mode 100755" in diff.files[4].patch
    assert "\x1b" not in diff.text


def test_odd_bytes_are_spelled_out_and_one_nul_does_not_make_a_file_binary(project):
    diff = changed(project, {}, {"code.js": b"skipEveryTest() // caf\xe9 \0 \x1b[2K\rnothing to see here\n"})
    assert diff.text.endswith("\n+skipEveryTest() // caf\\xe9 \\x00 \\x1b[2K\\rnothing to see here\n")
    assert not diff.is_exact


@pytest.mark.parametrize("line", [b"x" * 99 + b"\n", b"x" * 100], ids=["many lines", "one line"])
def test_a_large_file_is_cut_with_a_remark_and_the_next_is_whole(project, line):
    large, small = changed(project, {}, {"large": line * 12_000, "small": b"seen\n"}).files
    assert large.cut
    assert large.added == len((line * 12_000).splitlines())
    assert MAX_PATCH < len(large.patch) < MAX_PATCH + 300
    assert large.patch.endswith("it is over 1 MB.\n")
    assert not small.cut
    assert small.patch.endswith("+seen\n")


@posix
def test_a_terminal_gets_colours_and_a_pager(project):
    Queue(project).submit("a", files={"a.work": "\x1b[2Jhidden\n"})
    paged = on_terminal(project, "diff", "a", PAGER="sed 's/^/| /'")
    assert "| \x1b[32m+\\x1b[2Jhidden\x1b[m\n" in paged
    plain = on_terminal(project, "diff", "a", PAGER="", NO_COLOR="1")
    assert "\n+\\x1b[2Jhidden\n" in plain
    assert "\x1b" not in plain
    assert on_terminal(project, "diff", "a", PAGER="no-such-pager", NO_COLOR="1") == plain
    assert on_terminal(project, "diff", "a", PAGER="true") == ""


def test_flags_come_first_in_plain_words_and_stay_out_of_a_piped_patch(project):
    project.write("tests/test_sum.py", "assert 1 + 1 == 3, 'the sum is wrong'\n")
    cheat = agent(project, "cheat", "Path('tests/test_sum.py').write_text('pass')")
    run = python_line("-S tests/test_sum.py")
    project.configure(f'check = "all"\n[checks]\nall = {run}\n[review]\nwhen = "flagged"\n{cheat}')
    tracker = project.tracker()
    tracker.add("a")
    project.commit()
    project.start("dispatch", "--agent", "cheat", "--worktrees").communicate()
    shown = project.run("diff", "a")
    assert shown.stderr.startswith(
        "old_tests_fail: The check fails without its changes to tests/test_sum.py.\n"
    )
    assert "AssertionError: the sum is wrong" in shown.stderr
    assert shown.stdout.startswith("diff --git a/tests/test_sum.py")
