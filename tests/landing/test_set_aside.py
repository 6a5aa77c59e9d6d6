"""Landed work leaves the branch only on exact evidence, and the person's commits never cost a night."""

import pytest

from support.agents import agent
from support.folders import DISPATCH
from support.project import eventually
from support.queued_work import LANDED, Queue

SETTINGS = "[staging]\nhost = s\n" + "\n" * 8 + "[production]\nhost = p\n"
TLS = "verify_tls = true\n"
WORK = "Path(title + '.work').write_text(title); Path(title + '.work.conflict').unlink(missing_ok=True)"


@pytest.fixture
def queue(project):
    project.write(".gitignore", "AGENT_TASKS.md\n")
    project.write("app.ini", SETTINGS)
    return Queue(project, settings=agent(project, "w", WORK))


def land(queue, *titles, **options):
    queue.submit(*titles, **options)
    queue.project.run("land")


def dispatch(project):
    project.start(*DISPATCH).communicate()


def ahead(project):
    return project.git("diff", "--name-only", "main", LANDED).split()


def needs(project):
    return {need["title"]: need["kind"] for need in project.json("status")["needs_you"]}


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (SETTINGS + TLS, SETTINGS.replace("host = s\n", "host = s\n" + TLS)),
        (SETTINGS.replace("host = p", "  host = p"), SETTINGS.replace("host = s", "host = t")),
    ],
    ids=["the same line elsewhere", "only indentation"],
)
def test_a_commit_that_only_looks_like_the_work_does_not_take_it_off_the_branch(project, queue, theirs, mine):
    land(queue, "a", files={"app.ini": theirs})
    project.write("app.ini", mine)
    project.commit()
    dispatch(project)
    assert project.json("verify")["not_judged"] == 1
    assert project.git("show", f"{LANDED}:app.ini").endswith(theirs.partition("[production]")[2].rstrip())


@pytest.mark.parametrize("how", ["--ff", "--no-ff", "--squash"])
def test_undoing_a_merge_that_a_dispatch_has_seen_puts_the_work_back(project, queue, how):
    land(queue, "a", "b")
    before = project.git("rev-parse", "HEAD")
    project.git("merge", how, LANDED)
    project.commit("Take the work")
    dispatch(project)
    assert ahead(project) == []
    project.git("reset", "--hard", before)
    dispatch(project)
    assert queue.landed() == ["a", "b"]
    assert ahead(project) == ["a.work", "b.work"]


@pytest.mark.parametrize("how", ["--ff", "--squash"])
def test_undoing_a_merge_puts_back_work_that_was_reverted_and_redone(project, queue, how):
    land(queue, "a", files={"a.work": "first\n"})
    project.run("revert", "a", "Again")
    project.run("reopen", "a")
    dispatch(project)
    project.run("approve", "a")
    before = project.git("rev-parse", "HEAD")
    project.git("merge", how, LANDED)
    project.commit("Take the work")
    dispatch(project)
    project.git("reset", "--hard", before)
    dispatch(project)
    assert (ahead(project), needs(project)) == (["a.work"], {})
    assert project.git("show", f"{LANDED}:a.work") == "a"


def test_a_reset_that_is_undone_during_the_replay_leaves_the_branch_as_it_is(project, queue):
    project.write("mine", "mine\n")
    mine = project.commit()
    land(queue, "a")
    tip, checks = project.git("rev-parse", LANDED), len(queue.checks())
    project.git("reset", "--hard", "HEAD~")
    queue.hold.touch()
    dispatcher = project.start(*DISPATCH)
    eventually(lambda: len(queue.checks()) > checks)
    project.git("reset", "--hard", mine)
    queue.hold.unlink()
    dispatcher.communicate()
    assert project.git("rev-parse", LANDED) == tip


def test_nothing_is_built_on_work_that_the_person_reverted_until_it_is_back(project, queue):
    land(queue, "a")
    proof = queue.tracker.get("a").proof
    queue.tracker.add("next", blocked_by=["a"])
    project.git("merge", LANDED)
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    assert needs(project)["a"] == "decayed"
    assert ahead(project) == []
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    assert needs(project) == {}
    assert ahead(project) == ["next.work"]
    assert (queue.tracker.get("a").proof, proof.verdict) == (proof, "checked")


def test_work_under_way_does_not_land_on_a_revert_of_its_blocker(project, queue):
    land(queue, "a")
    queue.submit("next", base=LANDED, blocked_by=["a"])
    project.git("merge", LANDED)
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    assert (needs(project), ahead(project)) == ({"a": "decayed"}, [])
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    assert (needs(project), ahead(project)) == ({}, ["next.work"])


def test_a_dispatch_from_a_branch_without_the_revert_leaves_the_work_decayed(project, queue):
    queue.tracker.add("a")
    dispatch(project)
    project.git("merge", LANDED)
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    project.git("switch", "-c", "side")
    dispatch(project)
    project.git("reset", "--hard", "HEAD~2")
    dispatch(project)
    assert needs(project) == {"a": "decayed"}


def test_a_revert_is_seen_in_work_that_was_replayed_and_then_squashed(project, queue):
    project.commit("Mine")
    land(queue, "a", files={"app.ini": "a\n"})
    project.git("commit", "--allow-empty", "--amend", "-m", "Reworded")
    dispatch(project)
    land(queue, "b", files={"app.ini": "b\n"}, base=LANDED)
    project.git("merge", "--squash", LANDED)
    project.commit("Take the work")
    project.git("revert", "--no-edit", "HEAD")
    dispatch(project)
    assert needs(project) == {"a": "decayed", "b": "decayed"}


def revert_then_squash(project):
    project.git("switch", "-c", "pr", LANDED)
    project.git("revert", "--no-edit", project.git("log", "--format=%H", "--grep=^a$"))
    project.git("switch", "main")
    project.git("merge", "--squash", "pr")


def revert_in_the_squash(project):
    project.git("merge", "--squash", LANDED)
    project.git("revert", "--no-commit", project.git("log", "--format=%H", "--grep=^a$", LANDED))


def remove_from_the_squash(project):
    project.git("merge", "--squash", LANDED)
    project.git("rm", "-f", "a.work")


@pytest.mark.parametrize("squash", [revert_then_squash, revert_in_the_squash, remove_from_the_squash])
def test_nothing_is_built_on_work_that_a_squash_names_and_lacks(project, queue, squash):
    land(queue, "a", "b")
    queue.tracker.add("next", blocked_by=["a"])
    squash(project)
    project.git("commit", "--no-edit")
    dispatch(project)
    assert (needs(project)["a"], ahead(project)) == ("decayed", [])
    assert "b" not in needs(project)


def test_work_that_conflicts_is_set_aside_with_its_dependents_and_the_rest_goes_on(project, queue):
    land(queue, "a", "b")
    queue.tracker.add("on-a", blocked_by=["a"])
    dispatch(project)
    project.write("a.work", "mine\n")
    project.commit()
    queue.tracker.add("c")
    dispatch(project)
    assert ahead(project) == ["b.work", "c.work"]
    assert needs(project) == {"a": "branch", "on-a": "branch"}
    kept = project.git("log", "--glob=refs/punchlist/aside", "--format=%s").split()
    assert {"a", "on-a"} <= set(kept)


def test_work_that_fails_the_check_beside_the_persons_commit_is_set_aside(project):
    check = 'check = "all"\n[checks]\nall = "! { test -e b.work && test -e mine; }"\n'
    queue = Queue(project)
    project.configure(check + agent(project, "w"))
    project.write(".gitignore", "AGENT_TASKS.md\n")
    project.commit()
    land(queue, "a", "b", "c")
    project.write("mine", "")
    project.commit()
    dispatch(project)
    assert ahead(project) == ["a.work", "c.work"]
    assert needs(project) == {"b": "branch"}


def test_after_a_squash_with_an_edit_the_person_can_say_that_the_work_was_taken(project, queue):
    land(queue, "a", "b")
    project.git("merge", "--squash", LANDED)
    project.write("a.work", "edited\n")
    project.commit("Take the work")
    queue.tracker.add("c")
    dispatch(project)
    assert (ahead(project), needs(project)) == (["c.work"], {"a": "branch"})
    project.run("taken", "a")
    assert (queue.done(), needs(project)) == (["a", "b", "c"], {})
    assert project.json("verify")["decayed"] == 0


def test_an_agent_can_redo_work_that_was_set_aside(project, queue):
    land(queue, "a")
    project.write("a.work", "mine\n")
    project.commit()
    dispatch(project)
    project.run("reopen", "a")
    dispatch(project)
    assert (project.git("show", f"{LANDED}:a.work"), needs(project)) == ("a", {})


def test_a_changelog_entry_that_the_person_reworded_in_a_squash_does_not_come_back(project, queue):
    project.write("CHANGELOG.md", "# Changes\n\n- Old\n")
    project.commit()
    land(queue, "a", files={"a.work": "a\n", "CHANGELOG.md": "# Changes\n\n- Add a\n- Old\n"})
    project.git("merge", "--squash", LANDED)
    project.write("CHANGELOG.md", "# Changes\n\n- Added the letter a\n- Old\n")
    project.git("commit", "-am", "Take a")
    land(queue, "b")
    assert ahead(project) == ["b.work"]


def test_landed_work_keeps_its_changelog_entry_beside_the_persons_own(project, queue):
    project.write("CHANGELOG.md", "# Changes\n\n- Old\n")
    project.commit()
    land(queue, "a", files={"a.work": "a\n", "CHANGELOG.md": "# Changes\n\n- Add a\n- Old\n"})
    project.write("CHANGELOG.md", "# Changes\n\n- Mine\n- Old\n")
    project.git("commit", "-am", "Mine")
    land(queue, "b")
    assert (ahead(project), needs(project)) == (["CHANGELOG.md", "a.work", "b.work"], {})
    assert {"- Mine", "- Add a"} <= set(project.git("show", f"{LANDED}:CHANGELOG.md").splitlines())


def test_work_that_the_person_committed_piece_by_piece_counts_as_merged(project, queue):
    land(queue, "a", files={"app.ini": "first\n" + SETTINGS + TLS, "a.work": "a\n"})
    project.write("a.work", "a\n")
    project.write("app.ini", "first\n" + SETTINGS + TLS)
    project.commit("All of it")
    project.write("app.ini", SETTINGS)
    land(queue, "b")
    project.git("merge", LANDED)
    assert project.json("verify")["not_judged"] == 0


def test_set_aside_work_with_a_conflict_in_text_comes_back_with_markers_alone(project):
    lists = "a = Path('a.work'); a.write_text(str([len([*Path().glob('a.*')]), '<<<' in a.read_text()]))"
    project.write(".gitignore", "AGENT_TASKS.md\n")
    queue = Queue(project, settings=agent(project, "w", lists))
    land(queue, "a")
    project.write("a.work", "mine\n")
    project.commit()
    dispatch(project)
    project.run("reopen", "a")
    dispatch(project)
    assert project.git("show", f"{LANDED}:a.work") == "[1, True]"


def test_a_replay_that_another_host_overtakes_goes_on_and_sets_nothing_aside_twice(project, queue):
    land(queue, "a", "b")
    project.git("switch", "-q", LANDED)
    project.write("app.ini", "theirs\n")
    tip = project.commit("By hand")
    project.write("c.work", "")
    later = project.commit("Later")
    project.git("switch", "-q", "main")
    project.git("branch", "-f", LANDED, tip)
    project.write("app.ini", "mine\n")
    project.commit()
    seen = len(queue.checks())
    queue.hold.touch()
    with project.start("land") as landing:
        eventually(lambda: len(queue.checks()) > seen)
        project.git("branch", "-f", LANDED, later)
        queue.hold.unlink()
        landing.communicate()
    assert ahead(project) == ["a.work", "b.work", "c.work"]
    assert [task.title for task in queue.tracker.list(status="blocked")] == [
        f"Bring back {tip[:12]}: By hand"
    ]
