"""Two hosts that share PostgreSQL and a bare repository."""

import contextlib
import os
import shutil
import signal

import psutil
import pytest

from punchlist.config.project import find
from punchlist.git.remote import Remote
from support.agents import agent, folder, noted
from support.project import Project, eventually, refused

DISPATCH = ("dispatch", "--agent", "dev", "--worktrees")
BODY = """
    assert title != 'b' or Path('a.txt').exists()
    with open(title + '.txt', 'a') as file:
        file.write('line\\n')
"""


@pytest.fixture
def two_hosts(postgres, tmp_path):
    with contextlib.ExitStack() as stack:

        def make(settings='[queue]\nremote = "origin"\n', body=BODY):
            first = stack.enter_context(Project(tmp_path / "first"))
            store = f'database = "{postgres.url}"\nproject = "p{os.urandom(4).hex()}"\nboard = false\n'
            first.configure(store + settings + agent(first, "dev", body))
            first.commit()
            first.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
            first.git("remote", "add", "origin", tmp_path / "remote.git")
            first.git("clone", "-q", tmp_path / "remote.git", tmp_path / "second")
            return first, stack.enter_context(Project(tmp_path / "second"))

        yield make


def on_remote(host):
    return [line.split()[1] for line in host.git("ls-remote", "--refs", "origin").splitlines()]


def test_a_task_starts_on_its_blockers_work_from_another_host(two_hosts):
    first, second = two_hosts()
    first.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
    first.run(*DISPATCH, "--name", "a")
    second.run(*DISPATCH, "--task-retries", "0")
    assert second.git("log", "--format=%s", "main..punchlist/landed").split() == ["b", "a"]
    assert on_remote(first) == ["refs/heads/main", "refs/heads/punchlist/landed"]
    assert "+line" in first.run("diff", "b").stdout
    first.run("revert", "b", "Not needed")
    assert "b.txt" not in first.git("ls-tree", "--name-only", "origin/punchlist/landed")


def test_status_offers_what_another_host_has_landed_or_says_that_it_cannot_tell(two_hosts, tmp_path):
    first, second = two_hosts()
    for titles in (["a"], ["a", "b"]):
        first.tracker().add(titles[-1])
        first.run(*DISPATCH)
        assert [each["title"] for each in second.json("status")["unmerged"]] == titles
    assert second.git("rev-parse", "punchlist/landed") == first.git("rev-parse", "punchlist/landed")
    first.tracker().add("c")
    first.run(*DISPATCH)
    shutil.rmtree(tmp_path / "remote.git")
    assert "punchlist/landed may lack what other hosts have landed" in second.run("status").stderr


def test_work_is_reviewed_and_reworked_from_any_host(two_hosts):
    first, second = two_hosts('[queue]\nremote = "origin"\n[review]\nwhen = "always"\n')
    first.tracker().add("a")
    first.run(*DISPATCH)
    assert "+line" in second.run("diff", "a").stdout
    second.run("reject", "a", "One more line")
    second.run(*DISPATCH)
    assert "One more line" in noted(second, "start")[-1]["prompt"]
    first.run("approve", "a")
    assert first.git("show", "punchlist/landed:a.txt") == "line\nline"
    assert on_remote(first) == ["refs/heads/main", "refs/heads/punchlist/landed"]
    assert first.json("clean")["total"] == second.json("clean")["total"] == 0


def test_without_a_remote_a_second_host_is_refused_with_the_setting_to_add(two_hosts):
    first, second = two_hosts("")
    first.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
    first.run(*DISPATCH, "--name", "a")
    assert 'remote = "origin" under [queue]' in second.run(*DISPATCH, code=1).stderr
    with refused("not_found"):
        second.tracker().diff("a")
    first.run(*DISPATCH)


def hook(host, name, body):
    path = host.root.parent / "remote.git/hooks" / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_large_file_reaches_the_other_host_whole(two_hosts):
    body = """
        assert title == 'a' or Path('a.bin').read_text() == 'large a'
        Path(title + '.bin').write_text('large ' + title)
        Path('.gitattributes').write_text('*.bin filter=lfs -text')
    """
    first, second = two_hosts('[queue]\nremote = "origin"\n[review]\nwhen = "always"\n', body)
    first.git("lfs", "install", "--local")
    second.git("lfs", "install", "--local", "--skip-smudge")
    first.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
    first.run(*DISPATCH)
    second.run("approve", "a")  # it lands a file that it has never had
    second.git("lfs", "install", "--local", "--force")
    second.run(*DISPATCH, "--task-retries", "0")
    first.run("approve", "b")
    assert first.git("show", "punchlist/landed:b.bin").startswith("version ")
    first.git("merge", "punchlist/landed")
    assert (first.read("a.bin"), first.read("b.bin")) == ("large a", "large b")
    assert on_remote(first) == ["refs/heads/main", "refs/heads/punchlist/landed"]


def test_a_blocker_that_was_fetched_before_it_landed_is_not_taken_for_missing(two_hosts):
    body = """
        if title == 'slow':
            wait_for('go')
            sys.exit(punchlist('block', task, 'Not now'))  # so that nothing makes this host fetch
        assert title == 'a' or Path('a.txt').exists()
        Path(title + '.txt').touch()
    """
    first, second = two_hosts(body=body)
    first.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}, {"title": "slow"}])
    dispatch = second.start(*DISPATCH, "--name", "^(slow|b)$", "--concurrency", "1")
    eventually(lambda: noted(second, "start"))
    dispatch.send_signal(signal.SIGSTOP)  # or it might land the blocker itself
    first.run(*DISPATCH, "--name", "a")
    second.git("fetch", "-q", "origin")
    dispatch.send_signal(signal.SIGCONT)
    (folder(second) / "go").touch()
    said = dispatch.communicate()
    assert first.tracker().get("b").status == "done", said


def test_a_ref_that_another_host_prunes_at_the_same_moment_is_no_fault(two_hosts):
    first, _ = two_hosts()
    hook(first, "update", 'case "$1 $3" in refs/punchlist/work/*" 00000000"*) git update-ref -d "$1";; esac')
    first.tracker().add("a")
    result = first.run(*DISPATCH)
    assert "cannot be used" not in result.stdout + result.stderr
    assert on_remote(first) == ["refs/heads/main", "refs/heads/punchlist/landed"]


def test_a_ref_that_cannot_be_pruned_holds_up_no_work(two_hosts):
    first, second = two_hosts()
    hook(first, "update", 'case "$1 $3" in refs/punchlist/work/*" 00000000"*) echo Not today; exit 1;; esac')
    first.tracker().add_many([{"title": "a"}, {"title": "b", "blocked_by": "a"}])
    first.run(*DISPATCH, "--name", "a")
    result = second.run(*DISPATCH)
    assert "Not today" in result.stdout + result.stderr
    assert first.tracker().get("b").status == "done"
    hook(first, "update", "")
    first.run("land")
    assert on_remote(first) == ["refs/heads/main", "refs/heads/punchlist/landed"]


def test_a_daemon_that_git_starts_outlives_the_push(project, tmp_path):
    commit = project.commit()
    project.git("init", "-q", "--bare", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
    hook = tmp_path / "remote.git/hooks/post-receive"
    hook.write_text("#!/bin/sh\nsleep 300 >/dev/null 2>&1 &\necho $! > pid\n")
    hook.chmod(0o755)
    Remote(find(project.root), "origin").push({"refs/heads/main": commit})
    daemon = psutil.Process(int((tmp_path / "remote.git/pid").read_text()))
    assert daemon.status() != psutil.STATUS_ZOMBIE
    daemon.kill()
