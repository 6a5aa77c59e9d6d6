"""Agents' folders and the merge queue, with real git."""

import re
import shutil
import subprocess

import pytest

from support.agents import agent, folder, model_agent, noted, started
from support.folders import DISPATCH, LANDED, is_tidy, landed
from support.project import PYTHON, Project, eventually, python_line, refused

NO_REVIEW = '[review]\nwhen = "never"\n'
WRITE = "open(title + '.txt', 'a').write(title + '\\n')\n"
# No two files under ports/ may name one port, and no conflict marker may stay in the list.
CHECK = """
from pathlib import Path
ports = [path.read_text() for path in Path().glob("ports/*")]
assert len(ports) == len(set(ports)), "a port is used twice"
assert all(line.startswith("list") for line in open("list.txt"))
"""


@pytest.fixture
def ready(project):
    def configure(agents, *titles, settings=""):
        project.write("check.py", CHECK)
        project.write("list.txt", "list\n")
        project.configure(f'check = "all"\n[checks]\nall = {python_line("-S check.py")}\n{agents}{settings}')
        tracker = project.tracker()
        tracker.add_many({"title": title} for title in titles)
        project.commit()
        return tracker

    return configure


def test_thirty_tasks_on_four_workers_keep_every_tip_green(project, ready, tmp_path):
    work = """
    if title.startswith("list"):
        lines = [line for line in open("list.txt") if line.startswith("list")]
        Path("list.txt").write_text("".join(dict.fromkeys([*lines, title + "\\n"])))
    elif title.startswith("port"):
        mine = Path("ports", title)
        used = [path.read_text() for path in Path().glob("ports/*") if path != mine]
        mine.parent.mkdir(exist_ok=True)
        mine.write_text(next(str(port) for port in range(99) if str(port) not in used))
    else:
        Path(title).write_text("")
    wait_for("go")
    """
    names = [f"{kind}{n}{twin}" for n in range(5) for kind in ("list", "port", "file") for twin in "ab"]
    tracker = ready(
        agent(project, "w", work), *names, settings="[dispatch]\ntotal_retries = -1\ntask_retries = -1"
    )
    tracker.edit("file4b", blocked_by=["list4a", "port4a"])
    before = project.git("rev-parse", "HEAD"), project.git("ls-files", "--stage")
    dispatcher = project.start(*DISPATCH, "--concurrency", "4")
    eventually(lambda: len(started(project)) == 4)
    (folder(project) / "go").touch()
    said = dispatcher.communicate()[0]

    assert dispatcher.returncode == 0, said
    assert f"git merge {LANDED}" in said and "punchlist pr\n" in said
    assert {task.id: task.proof.value for task in tracker.list("completed")} == landed(project)
    assert [(task.proof.verdict, task.proof.commit == task.proof.value) for task in tracker.list()] == [
        ("checked", True)
    ] * 30
    assert len(project.git("show", f"{LANDED}:list.txt").split()) == 11
    prompts = "".join(entry["prompt"] for entry in noted(project, "start"))
    assert "Resolve the conflicts in: list.txt" in prompts
    assert "a port is used twice" in prompts

    tips = project.git("reflog", "--format=%H", LANDED).split()
    assert len(tips) == 31
    project.git("clone", "-q", ".", tmp_path / "clone")
    for tip in tips:
        project.git("checkout", "-q", tip, cwd=tmp_path / "clone")
        subprocess.run([PYTHON, "-S", "check.py"], cwd=tmp_path / "clone", check=True)
    assert (project.git("rev-parse", "HEAD"), project.git("ls-files", "--stage")) == before
    assert project.git("status", "--porcelain") == "M AGENT_TASKS.md"
    assert is_tidy(project)


def test_an_agents_done_only_asks_to_land_and_the_board_stays_out_of_its_commit(project, ready):
    work = """
    open('AGENT_TASKS.md', 'a').write('scribble')
    subprocess.run('git add -A && git -c user.name=A -c user.email=a@b commit -qm "My own step"', shell=True)
    assert title == 'a' or Path('a.txt').exists()
    punchlist('done', task, '--proof', 'text:it flies'); note('asked'); wait_for('go'); report()
    """
    tracker = ready(model_agent(project, "w", WRITE + work.replace("\n    ", "\n")), "a", "b")
    tracker.edit("b", blocked_by="a")
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: noted(project, "asked"))
    assert (tracker.get("a").state, tracker.get("b").ready) == ("active", False)
    (folder(project) / "go").touch()
    assert dispatcher.wait() == 0
    assert project.git("diff", "--name-only", "main", LANDED).split() == ["a.txt", "b.txt"]
    assert project.git("log", "-1", "--format=%s", LANDED) == "My own step"
    assert "it flies" in noted(project, "start")[1]["prompt"]


def test_a_worktree_is_set_up_once_and_kept_through_stages_and_retries(project, ready):
    work = (
        "assert Path('secret.env').exists()\n"
        + WRITE
        + "sys.exit('stage: pending' in prompt and attempt == '1')"
    )
    ready(agent(project, "w", work), "a", settings='[dispatch]\nsetup = "echo key >> secret.env"')
    project.run("route", "add", "w", "--status", "pending", "--next", "testing")
    project.run("route", "add", "w")
    project.run("dispatch", "--worktrees", "--into", "review/me")
    assert project.git("show", "review/me:a.txt").split() == ["a"] * 3
    assert project.git("diff", "--name-only", "main", "review/me") == "a.txt"


def test_a_broken_setup_fails_no_task(project, ready):
    tracker = ready(agent(project, "w"), "a", settings='[dispatch]\nsetup = "echo no npm; exit 3"')
    assert "setup command exited with 3: no npm" in project.run(*DISPATCH, code=1).stdout
    assert tracker.get("a").ready


def test_a_file_that_git_ignores_cannot_make_the_check_pass(project, ready):
    project.write(".gitignore", "hidden.py\n")
    work = "open('hidden.py', 'w'); open('check.py', 'a').write('import hidden')"
    ready(agent(project, "w", work), "a")
    project.run(*DISPATCH, "--task-retries", "0", code=1)
    assert landed(project) == {}


def test_verify_does_not_judge_landed_work_by_a_checkout_that_lacks_it(project, ready):
    tracker = ready(agent(project, "w", WRITE), "a", settings=NO_REVIEW)
    project.write("check.py", "open('a.txt')")
    project.commit()
    project.run(*DISPATCH)
    tracker.add("idle")
    project.configure(project.read("punchlist.toml") + agent(project, "idle"))
    project.run("dispatch", "--worktrees", "--agent", "idle")
    assert "2 proofs: 2 not judged." in project.run("verify").stdout
    project.git("merge", LANDED)
    assert [(finding.decayed, finding.reason) for finding in tracker.verify()] == [(False, "")] * 2


def test_a_plain_dispatch_waits_until_a_landed_blocker_is_merged(project, ready):
    tracker = ready(agent(project, "w", WRITE), "a")
    project.run(*DISPATCH)
    tracker.add("b", blocked_by="a")
    assert "lacks the work of its blocker" in project.json("dispatch", "--agent", "w")["not_run"][0]["reason"]
    project.git("merge", LANDED)
    assert len(project.json("dispatch", "--agent", "w")["done"]) == 1


def test_nothing_is_done_around_the_queue(project, ready):
    work = """
    codes = [punchlist('done', 'other'), punchlist('claim', 'other', '--as', 'helper')]
    punchlist('release', task); del os.environ['PUNCHLIST_CLAIM']
    codes += [punchlist('done', task)]
    (here / 'codes').write_text(str(codes)); Path('work').touch(); sys.exit(1)
    """
    tracker = ready(agent(project, "w", work), "a", "other")
    project.run(*DISPATCH, "--name", "a", "--task-retries", "0", code=1)
    assert (folder(project) / "codes").read_text() == "[1, 1, 1]"
    assert tracker.get("other").ready
    tracker.reopen("a")
    with refused("unlanded_work"):
        tracker.complete("a")
    assert tracker.complete("a", force=True).task.state == "done"


@pytest.mark.parametrize(
    "more", ["", "git commit -qm x --allow-empty", "git commit -qm x --allow-empty && cd .. && git add ."]
)
def test_a_nested_repository_is_neither_landed_as_a_link_nor_lost(project, ready, more):
    line = f"git init -q app && cd app && echo code > main.c; git config user.name A; git config user.email a@b; {more}"
    work = f"subprocess.run({line!r} if attempt == '1' else 'rm -rf app/.git', shell=True)"
    ready(agent(project, "w", work), "a")
    project.run(*DISPATCH)
    assert "app/ cannot land" in noted(project, "start")[1]["prompt"]
    assert project.git("show", f"{LANDED}:app/main.c") == "code"


def test_a_conflict_that_git_cannot_mark_does_not_resolve_itself(project, ready):
    work = """
    if not Path('logo.png').exists(): Path('logo.png').write_bytes(b'\\0' + title.encode()); wait_for('go')
    elif attempt == '2': os.remove('logo.png.conflict')
    """
    ready(agent(project, "w", work), "a", "b")
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: len(started(project)) == 2)
    (folder(project) / "go").touch()
    assert dispatcher.wait() == 0
    assert len(started(project)) == 4
    assert "Conflict markers are left" in noted(project, "start")[3]["prompt"]
    assert "conflict" not in project.git("ls-tree", "--name-only", LANDED)


def test_the_next_stage_waits_until_the_last_run_has_left_the_worktree(project, ready):
    work = "if 'stage: pending' in prompt: punchlist('edit', task, '--status', 'testing'); note('moved'); wait_for('go')"
    ready(agent(project, "w", work), "a", "b", settings=NO_REVIEW)
    first = project.start(*DISPATCH, "--name", "a")
    eventually(lambda: noted(project, "moved"))
    project.tracker().edit("b", status="testing")
    second = project.start(*DISPATCH)
    eventually(lambda: project.tracker().get("b").finished)
    assert started(project) == [("w", "a"), ("w", "b")]
    (folder(project) / "go").touch()
    assert (first.wait(), second.wait(), len(started(project))) == (0, 0, 3)


def test_a_copied_project_goes_on_with_its_own_worktrees(project, ready, tmp_path):
    ready(agent(project, "w", WRITE + "sys.exit(not (here / 'go').exists())"), "a")
    (kept,) = project.json(*DISPATCH, "--task-retries", "0", code=1)["landing"]["kept"]
    before = project.git("for-each-ref"), project.git("worktree", "list")
    with Project(shutil.copytree(project.root, tmp_path / "copy")) as copy:
        (folder(project) / "go").touch()
        copy.run("reopen", "a")
        copy.run(*DISPATCH)
        assert copy.git("show", f"{LANDED}:a.txt").split() == ["a", "a"]
    assert (project.git("for-each-ref"), project.git("worktree", "list")) == before
    assert project.git("status", "--porcelain", cwd=kept["path"]) == "?? a.txt"
    assert project.read(f"{kept['path']}/a.txt") == "a\n"


def test_work_that_was_queued_before_a_cancel_does_not_land_by_itself(project, ready):
    tracker = ready(agent(project, "w", WRITE), "a")
    go = folder(project) / "go"
    project.write("check.py", f"import os, time\nwhile not os.path.exists({str(go)!r}): time.sleep(0.02)")
    project.commit()
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: "queued" in [event.action for event in tracker.history("a")])
    dispatcher.terminate()
    dispatcher.wait()
    tracker.cancel("a")
    tracker.reopen("a", "Do it another way")
    go.touch()
    project.run(*DISPATCH)
    assert len(started(project)) == 2


def test_no_change_is_said_in_the_proof_and_the_summary(project, ready):
    tracker = ready(agent(project, "w"), "a", settings=NO_REVIEW)
    assert "1 task had no change to land" in project.run(*DISPATCH).stdout
    assert tracker.get("a").proof.value.startswith("no change to land")
    assert project.git("rev-parse", LANDED) == project.git("rev-parse", "main")


def test_unlanded_work_is_kept_and_named_and_clean_lists_before_it_removes(project, ready):
    tracker = ready(agent(project, "w", f"if title == 'a': {WRITE}sys.exit(1)"), "a", "idle")
    (kept,) = project.json(*DISPATCH, "--task-retries", "0", code=1)["landing"]["kept"]
    assert project.read(f"{kept['path']}/a.txt") == "a\n"
    tracker.reopen("a")
    assert "--worktrees" in project.json("dispatch", "--agent", "w")["not_run"][0]["reason"]
    assert "has unlanded work" in project.run("clean").stdout
    assert not is_tidy(project)
    commit = re.search(r"commit (\w+)", project.run("clean", "--yes").stdout)[1]
    assert is_tidy(project)
    assert project.git("show", f"{commit}:a.txt") == "a"


def test_a_later_run_takes_in_the_users_commits_and_sets_aside_only_what_conflicts(project, ready):
    tracker = ready(agent(project, "w", "assert title == 'a' or Path('mine').exists()\n" + WRITE), "a")
    project.run(*DISPATCH)
    project.write("mine", "")
    project.commit()
    tracker.add("b")
    project.run(*DISPATCH)
    assert len(landed(project)) == 2

    project.write("list.txt", "other\n")  # which fails the check by itself, so the work is not at fault
    project.commit()
    project.run(*DISPATCH)
    assert project.git("diff", "--name-only", "main", LANDED).split() == ["a.txt", "b.txt"]
    assert is_tidy(project)

    project.write("a.txt", "other\n")
    project.commit()
    assert "conflicts with your commits in a.txt" in project.run(*DISPATCH).stdout
    assert project.git("diff", "--name-only", "main", LANDED).split() == ["b.txt"]
    assert project.git("show", f"{tracker.get('a').work}:a.txt") == "a"


def test_a_branch_that_moves_during_the_check_is_not_overwritten(project, ready):
    tracker = ready(agent(project, "w", WRITE), "a")
    gate = folder(project)
    project.write(
        "check.py",
        f"import os, time\nopen(r'{gate}/in', 'w')\nwhile not os.path.exists(r'{gate}/go'): time.sleep(0.02)",
    )
    project.commit()
    dispatcher = project.start(*DISPATCH)
    eventually((gate / "in").exists)
    other = project.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Meanwhile")
    project.git("branch", "-f", LANDED, other)
    (gate / "go").touch()
    assert dispatcher.wait() == 0
    assert project.git("rev-parse", f"{tracker.get('a').proof.value}^") == other


KILL = '[ -e "{armed}" ] || exit 0; pid=$(cat "{armed}"); rm "{armed}"; kill -9 $pid; exit 1'
# Git runs this hook around each change to a ref, which lets a test kill the dispatcher at an exact step.
HOOK = """#!/bin/sh
grep -q '{change}' && [ "$1" = {phase} ] && grep -qs '"end"' "{runs}" || exit 0
"""


@pytest.mark.parametrize(
    ("change", "phase", "runs"),
    [
        pytest.param(None, None, 1, id="setting the folder up"),
        pytest.param("refs/punchlist/work", "prepared", 2, id="before the work is saved"),
        pytest.param("refs/punchlist/work", "committed", 2, id="before the work is submitted"),
        pytest.param("heads/punchlist/landed", "prepared", 1, id="before the branch moves"),
        pytest.param("heads/punchlist/landed", "committed", 1, id="before that is recorded"),
        pytest.param("0\\{40\\} refs/punchlist/work", "prepared", 1, id="tidying up"),
    ],
)
def test_a_crash_is_recovered_with_nothing_landed_twice_or_lost(project, ready, change, phase, runs):
    armed, log = folder(project) / "pid", folder(project) / "runs.jsonl"
    kill = KILL.format(armed=armed)
    tracker = ready(
        agent(project, "w", WRITE), "a", settings="" if change else f"[dispatch]\nsetup = '{kill}'"
    )
    if change:
        hook = HOOK.format(change=change, phase=phase, runs=log) + kill
        project.write(".git/hooks/reference-transaction", hook).chmod(0o755)
    dispatcher = project.start(*DISPATCH)
    armed.write_text(str(dispatcher.pid))
    assert dispatcher.wait() == -9
    eventually(lambda: not [*project.root.glob(".git/refs/**/*.lock"), *project.root.glob(".git/*.lock")])

    later = {"GIT_COMMITTER_DATE": "2040-01-01T00:00:00Z"}  # so that no commit is made twice by chance
    assert project.json(*DISPATCH, env=later)["landing"]["kept"] == []
    assert landed(project) == {tracker.get("a").id: tracker.get("a").proof.value}
    # A run that was cut short before it had submitted is repeated, on top of its own work.
    assert (project.git("show", f"{LANDED}:a.txt").split(), len(started(project))) == (["a"] * runs, runs)
    assert is_tidy(project)


def test_what_it_cannot_work_with_gets_advice(project, tracker):
    project.configure(agent(project, "w"))
    tracker.add("a")
    assert "git init" in project.run(*DISPATCH, code=1).stderr
    project.git("init", "-q", "-b", "main")
    assert "Commit the project first" in project.run(*DISPATCH, code=1).stderr
    project.commit()
    assert "main is checked out" in project.run(*DISPATCH, "--into", "main", code=1).stderr
    assert "cannot name a branch" in project.run(*DISPATCH, "--into=-x; y", code=1).stderr
    assert tracker.get("a").ready


def test_a_project_in_a_sub_folder_lands_a_title_full_of_shell(project):
    with Project(project.root / "an app") as inner:
        inner.configure(agent(project, "w", "open('made', 'w')"))
        inner.tracker(workspace="front end").add("--amend $(touch x) `y`\n'z'")
        project.commit()
        inner.run(*DISPATCH, "--workspace", "front end")
    assert (
        project.git("show", "--format=%s", "--name-only", LANDED)
        == "--amend $(touch x) `y` 'z'\n\nan app/made"
    )
