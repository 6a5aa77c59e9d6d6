"""A project that 0.1.0 worked in gives the same answers after the upgrade, and its work goes on."""

import json
from pathlib import Path

import pytest
from upgrade.history import DISPATCH, LANDED, as_before, attempts, finish, kill_with_children

from support.agents import agent, noted, started
from support.project import PUNCHLIST, Project, eventually, titles

on_sqlite = pytest.mark.parametrize("database", ["sqlite"])


def with_submissions(answer):
    """The one difference: a submission holds each queued task, so its lease and its run have ended."""
    if "tasks" in answer:
        return answer | {"tasks": list(map(with_submissions, answer["tasks"]))}
    if not answer.get("title", "").startswith("queued"):
        return answer
    changes = {
        "lease_until": None,
        "runs": [run | {"outcome": "submitted"} for run in answer.get("runs", ())],
        "why_not_ready": f"the work of {answer['owner']} is in the merge queue",
    }
    return {name: changes.get(name, value) for name, value in answer.items()}


def test_the_answers_and_the_board_stay_the_same(worked):
    board = worked.read()
    for question, before in worked.answers.items():
        assert as_before(worked.json(*question), before) == with_submissions(before)
    assert (worked.store.format(), worked.read()) == (3, board)
    assert worked.json("import", "issues.jsonl")["total"] == 0


def test_the_new_fields_are_filled_from_the_history(worked):
    good, retried, killed, found = (
        worked.json("show", title) for title in ("good", "retried", "killed", "found")
    )
    runs = good["runs"] + retried["runs"] + killed["runs"]
    assert [run.get("cost") for run in runs] == [0.75, 0.25, 0.75, None]
    assert len({run["id"] for run in runs}) == 4
    assert [run["blame"] for run in runs if run["outcome"] != "retry"] == [None] * 3
    assert retried["runs"][0]["blame"] in (None, "task")
    assert (good["created_by"], good["found_in"], killed["created_by"]) == ("ann", None, "bob")
    assert (found["created_by"], found["found_in"]) == (
        worked.tracker().history("found")[0].actor,
        good["id"],
    )


def test_the_work_goes_on_where_it_stopped_and_none_is_lost(worked):
    earlier, tip = len(started(worked)), worked.git("rev-parse", LANDED)
    assert worked.json("reopen", "asked", "Blue")["status"] == "coding"
    worked.run(*DISPATCH, code=1)

    # Neither the queued work nor the route that runs once for a failed task gets an agent again.
    prompts = {entry["title"]: entry["prompt"] for entry in noted(worked, "start")[earlier:]}
    assert sorted(title for _, title in started(worked)[earlier:]) == ["asked", "halfway", "killed"]
    assert "Blue" in prompts["asked"]
    assert "Attempt 1 went wrong" in prompts["halfway"]

    halfway = worked.json("show", "halfway")
    assert (halfway["status"], attempts(halfway)) == (
        "failed",
        [(1, "retry"), (2, "interrupted"), (2, "failed")],
    )
    assert [number for number, _ in attempts(worked.json("show", "asked"))] == [1, 2, 1]
    assert sorted(titles(worked.tracker().list("current"))) == ["failed", "found", "halfway"]

    assert worked.git("merge-base", tip, LANDED) == tip
    for title in ("good", "retried", "queued first", "queued second"):
        assert worked.git("show", f"{LANDED}:{title}") == title
    for title in ("asked", "killed"):
        for file in (f"{title} committed", f"{title} uncommitted"):
            assert worked.git("show", f"{LANDED}:{file}") == title


def test_work_that_was_on_the_branch_but_not_yet_done_does_not_land_twice(project, release, tmp_path):
    old, pid = release.on(project), tmp_path / "pid"
    old.configure(agent(old, "w", "open('made', 'a').write('once')"))
    old.run("add", "a")
    old.commit()
    hook = f"""\
        #!/bin/sh
        [ "$1" = committed ] && grep -q refs/heads/{LANDED} && git cat-file -e {LANDED}:made || exit 0
        rm "$0"; kill -9 "$(cat '{pid}')"
        """
    old.write(".git/hooks/reference-transaction", hook).chmod(0o755)
    dispatcher = old.start(*DISPATCH, "--agent", "w")
    pid.write_text(str(dispatcher.pid))
    assert dispatcher.wait() == -9
    tip = project.git("rev-parse", LANDED)

    project.run(*DISPATCH, "--agent", "w")
    task = project.json("show", "a")
    assert (task["status"], task["proof"]["value"], project.git("rev-parse", LANDED)) == ("done", tip, tip)
    assert (project.git("show", f"{LANDED}:made"), len(started(project))) == ("once", 1)


@on_sqlite
@pytest.mark.parametrize("upgraded", ["before the move", "after the move"])
def test_a_moved_project_finds_its_logs(worked, upgraded):
    if upgraded == "before the move":
        worked.run("list")
    with Project(worked.root.rename(worked.root.with_name("elsewhere"))) as moved:
        logs = [Path(run["log"]) for run in moved.json("show", "failed")["runs"]]
        assert all(log.is_absolute() and log.is_file() for log in logs), logs
        assert "Attempt 2 went wrong" in logs[1].read_text()


@on_sqlite
def test_a_store_in_a_read_only_folder_is_read_without_an_upgrade(worked, private_mounts):
    script = """
        mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" || exit 9
        "$0" --json list --view all; "$0" --json show retried; "$0" --json route list; "$0" --json add new
        exit 0
        """
    said = finish(worked.spawn(*private_mounts, script, PUNCHLIST))
    *answers, refusal = map(json.loads, said.splitlines())
    before = [
        worked.answers[key] for key in (("list", "--view", "all"), ("show", "retried"), ("route", "list"))
    ]
    assert as_before(answers, before) == before
    assert (refusal["error"]["code"], worked.store.format()) == ("read_only", 1)


def without_log_folders(task):
    """An export has no logs, so their folder is of no account."""
    return task | {"runs": [run | {"log": Path(run["log"]).name} for run in task["runs"]]}


def test_an_export_imports_with_its_runs_and_routes_and_can_be_dispatched(worked, fresh, release, tmp_path):
    release.on(worked).run("export", "-o", tmp_path / "tasks.jsonl")
    fresh.configure("".join(agent(fresh, name) for name in ("model", "script", "idle")))
    fresh.run("import", tmp_path / "tasks.jsonl")

    routes = worked.answers["route", "list"]
    assert as_before(fresh.json("route", "list"), routes) == routes
    for title in ("retried", "failed", "asked"):
        before = without_log_folders(worked.answers["show", title])
        assert as_before(without_log_folders(fresh.json("show", title)), before) == before
    assert fresh.json("show", "found")["found_in"] == fresh.tracker().get("good").id
    assert fresh.json("import", worked.root / "issues.jsonl")["total"] == 0

    assert fresh.json("reopen", "asked", "Blue")["status"] == "coding"
    fresh.run("dispatch", "--name", "asked")
    assert attempts(fresh.json("show", "asked")) == [(1, "retry"), (2, "blocked"), (1, "done")]


@on_sqlite
def test_an_export_taken_in_mid_run_can_be_dispatched_once_its_lease_ends(project, fresh, release, tmp_path):
    old = release.on(project)
    old.configure(agent(old, "w", "wait_for('never')"))
    old.run("route", "add", "w")
    old.run("add", "a")
    dispatcher = old.start("dispatch", "--lease", "1s")
    eventually(lambda: started(old))
    old.run("export", "-o", tmp_path / "tasks.jsonl")
    kill_with_children(dispatcher)

    fresh.configure(agent(fresh, "w"))
    fresh.run("import", tmp_path / "tasks.jsonl")
    tracker = fresh.tracker()
    eventually(lambda: tracker.get("a").stale)
    fresh.run("dispatch")
    task = fresh.json("show", "a")
    assert (task["status"], len(task["runs"]), attempts(task)[1]) == ("done", 2, (1, "done"))
