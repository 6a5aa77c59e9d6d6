"""A verdict follows the settings and the task as they are now, and every dispatcher comes to the same one."""

import json

from support.agents import agent, folder, noted, started
from support.project import eventually, first_warning, titles

WRITE = "Path(title).write_text(title)\n"


def settings(project, check, work=WRITE, more=""):
    checks = f'check = "c"\n[checks]\nc = {{ run = {json.dumps(check)}, shared = true }}\n'
    project.configure(checks + agent(project, "w", work) + more)


def prepare(project, names, check="true", work=WRITE, more=""):
    settings(project, check, work, more)
    tracker = project.tracker()
    tracker.add_many({"title": name} for name in names)
    project.commit()
    return tracker


def dispatch(project, *arguments, code=0):
    return project.json("dispatch", "--agent", "w", *arguments, code=code)


def landed(project):
    return set(project.git("ls-tree", "--name-only", "punchlist/landed").split())


def test_a_watching_dispatcher_outlasts_a_typo_and_obeys_a_stricter_check(project):
    tracker = prepare(project, ["a"])
    dispatcher = project.start("dispatch", "--agent", "w", "--watch", "--task-retries", "0")
    eventually(lambda: tracker.get("a").finished)
    project.configure("check = ")
    assert "the last good settings hold" in first_warning(dispatcher)
    settings(project, "test ! -e b")
    tracker.add_many([{"title": "b"}, {"title": "c"}])
    eventually(lambda: tracker.get("c").finished and tracker.get("b").status == "failed")
    assert {"a", "b", "c"} & landed(project) == {"a", "c"}


def test_a_dispatcher_in_the_checkout_moves_to_clones_once_the_settings_ask_for_them(project, tracker):
    project.configure(agent(project, "w", WRITE))
    tracker.add("a")
    project.commit()
    project.start("dispatch", "--agent", "w", "--watch")
    eventually(lambda: tracker.get("a").finished)
    settings(project, "true", more='[review]\nwhen = "always"')
    tracker.add("b")
    eventually(lambda: tracker.list("review"))
    assert not (project.root / "b").exists()


def test_work_is_judged_by_its_own_branchs_settings_whichever_is_checked_out(project):
    (project.root / "punchlist.toml").unlink()
    project.commit()
    project.git("branch", "older")
    work = WRITE + "title == 'a' and Path('AGENTS.md').touch()"
    tracker = prepare(project, ["a", "b"], "test ! -e a -o ! -e b", work)
    dispatch(project, "--name", "a")
    dispatch(project, "--name", "b")
    project.commit()
    project.git("checkout", "-q", "older")
    project.run("approve", "a", code=1)
    assert ("a" in landed(project), tracker.submission("a").state) == (False, "returned")


def test_runs_of_a_check_take_turns_in_one_lane(project):
    busy = folder(project) / "busy"
    for name in "abc":
        project.write(f"tests/test_{name}.sh", "true\n")
    work = "Path(f'tests/test_{title}.sh').write_text('true # more')"
    prepare(project, "abc", f"mkdir '{busy}' && sleep 0.3 && rmdir '{busy}'", work, "[queue]\nreruns = 0")
    assert len(dispatch(project)["done"]) == 3


def test_hard_tasks_fail_a_check_that_other_work_has_passed(project):
    tracker = prepare(project, ["easy"], "test ! -e bad", "Path(title[:3]).touch()", "[queue]\nreruns = 0")
    dispatch(project)
    tracker.add_many({"title": f"bad{number}"} for number in range(5))
    summary = dispatch(project, "--task-retries", "0", code=1)
    assert (len(summary["failed"]), summary["halted"]) == (5, None)


def test_a_person_is_asked_after_three_generations_of_tasks_that_runs_add(project):
    tracker = prepare(project, ["x"], work="punchlist('add', title + 'x', '--parent', task)")
    dispatch(project)
    assert (len(started(project)), titles(tracker.list("review"))) == (4, ["xxxxx"])


def test_work_for_a_text_that_was_changed_meanwhile_goes_back_at_no_cost(project):
    tracker = prepare(
        project, ["a"], work="wait_for('go'); Path('blue' if 'blue' in prompt else 'red').touch()"
    )
    dispatcher = project.start("dispatch", "--agent", "w", "--task-retries", "0")
    eventually(lambda: started(project))
    tracker.edit("a", description="Make it blue")
    (folder(project) / "go").touch()
    assert dispatcher.wait() == 0
    assert ("blue" in landed(project), len(noted(project, "start"))) == (True, 2)


def test_rework_comes_back_to_the_person_who_rejected_the_work(project):
    tracker = prepare(project, ["a"], work="Path('again' if 'sent back' in prompt else 'AGENTS.md').touch()")
    dispatch(project)
    tracker.reject("a", "Leave the instructions alone")
    settings(project, "true", "os.remove('AGENTS.md'); Path('b').touch()")
    dispatch(project)
    assert (tracker.submission("a").state, tracker.submission("a").flags) == ("review", ("rework",))


def test_two_dispatchers_report_each_task_once(project):
    prepare(project, [f"t{number}" for number in range(8)], work="wait_for('go')\n" + WRITE)
    both = [project.start("--json", "dispatch", "--agent", "w", "--concurrency", "2") for _ in range(2)]
    eventually(lambda: len(started(project)) == 4)
    (folder(project) / "go").touch()
    done = [entry["id"] for each in both for entry in json.loads(each.communicate()[0])["done"]]
    assert (len(done), len(set(done))) == (8, 8)


def test_a_restart_after_a_crash_goes_on_with_the_budget_of_retries(project):
    prepare(project, ["a"], work="attempt == '3' and wait_for('go'); sys.exit(1)")
    arguments = ("--total-retries", "2", "--task-retries", "9")
    first = project.start("dispatch", "--agent", "w", *arguments)
    eventually(lambda: len(started(project)) == 3)
    first.kill()
    first.wait()
    (folder(project) / "go").touch()
    assert (len(dispatch(project, *arguments, code=1)["failed"]), len(started(project))) == (1, 4)


def test_a_crash_in_the_bases_check_ends_the_dispatch_and_is_logged(project):
    tracker = prepare(project, ["a"])
    dispatch(project)
    for state in project.clones().glob("check-*.state"):
        (state / "setup.json").write_text("{")
    tracker.add("b")
    project.write("new", "")
    project.commit()
    assert project.start("dispatch", "--agent", "w").wait() == 1
    assert "JSONDecodeError" in project.read(".punchlist/punchlist.log")
