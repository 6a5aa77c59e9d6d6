"""The landing branch follows a person who rewrites their commits, or takes only part of the work."""

import pytest

from support.agents import agent
from support.folders import DISPATCH
from support.queued_work import LANDED, Queue

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def queue(project):
    return Queue(project, settings=agent(project, "w", "Path(title + '.work').write_text(title)"))


def land(queue, *titles, **options):
    queue.submit(*titles, **options)
    return queue.project.run("land")


def ahead(project):
    return project.git("diff", "--name-only", "main", LANDED).split()


def commit_secret(project):
    project.write("secret", "secret\n")
    project.write("mine", "mine\n")
    project.git("add", "secret", "mine")
    project.git("commit", "-m", "Mine")


def amend(project):
    project.git("rm", "secret")
    project.git("commit", "--amend", "-m", "Mended")


def reset(project):
    project.git("reset", "--keep", "HEAD~")


@pytest.mark.parametrize("rewrite", [amend, reset])
def test_a_commit_that_the_person_dropped_does_not_come_back(project, queue, rewrite):
    commit_secret(project)
    land(queue, "a")
    old = project.git("rev-parse", LANDED)
    rewrite(project)
    land(queue, "b")
    assert ahead(project) == ["a.work", "b.work"]
    assert not project.git("log", "--full-history", LANDED, "--", "secret")
    form = ("log", "-1", "--format=%an %ad %B")
    assert project.git(*form, f"{LANDED}~") == project.git(*form, old)
    assert project.git("for-each-ref", "--format=%(objectname)", "refs/punchlist/squashed") == old


def test_a_commit_that_the_person_moved_to_another_branch_stays_only_there(project, queue):
    commit_secret(project)
    land(queue, "a")
    project.git("branch", "feature")
    reset(project)
    land(queue, "b")
    assert (ahead(project), project.git("show", "feature:secret")) == (["a.work", "b.work"], "secret")


def amend_with(project, name):
    project.write(name, "other\n")
    project.git("add", name)
    amend(project)


def test_work_whose_replay_conflicts_is_set_aside(project, queue):
    commit_secret(project)
    land(queue, "a")
    amend_with(project, "a.work")
    assert "conflicts with your commits in a.work" in project.run(*DISPATCH).stdout
    assert (ahead(project), project.git("show", f"{queue.tracker.get('a').work}:a.work")) == ([], "a")


def test_work_is_replayed_onto_a_commit_that_fails_the_check_by_itself(project, queue):
    commit_secret(project)
    land(queue, "a")
    amend_with(project, "bad.work")
    project.run(*DISPATCH)
    assert (ahead(project), queue.done()) == (["a.work"], ["a"])


@pytest.mark.parametrize(
    ("text", "message"),
    [(LINES.replace("line 7", "seven"), "-mMine"), ("all new\n", "--no-edit")],
    ids=["most lines", "trailer"],
)
def test_the_branch_goes_on_from_a_squash_that_was_edited(project, queue, text, message):
    land(queue, "a", files={"text": LINES})
    project.git("merge", "--squash", LANDED)
    project.write("text", text)
    project.git("commit", message, "text")
    land(queue, "b")
    assert project.git("rev-parse", f"{LANDED}~") == project.git("rev-parse", "main")


@pytest.mark.parametrize("unwanted", ["a", "b"])
@pytest.mark.parametrize("message", ["--no-edit", "-mMine"])
def test_work_left_out_of_a_squash_stays_out_or_is_named(project, queue, unwanted, message):
    land(queue, "a", "b")
    project.git("merge", "--squash", LANDED)
    project.git("rm", "-f", f"{unwanted}.work")
    project.git("commit", message)
    warning, stays = land(queue, "c").stderr, message == "-mMine"
    assert ahead(project) == [f"{unwanted}.work"] * stays + ["c.work"]
    assert (queue.tracker.get(unwanted).id in warning) == stays


def test_the_trailer_of_a_tasks_earlier_work_does_not_drop_its_later_work(project, queue):
    land(queue, "a")
    project.git("merge", "--ff-only", LANDED)
    project.run("reopen", "a")
    project.run(*DISPATCH)
    commit_secret(project)
    land(queue, "b")
    assert ahead(project) == ["a.work", "b.work"]


def test_of_blockers_that_landed_together_only_those_in_the_squash_count(project, queue):
    land(queue, "a", "b", "c")
    first, _, last = project.git("rev-list", "--reverse", f"main..{LANDED}").split()
    project.git("branch", "-D", LANDED)
    project.git("cherry-pick", "--no-commit", first, last)
    project.git("commit", "-m", "Squashed")
    for title in "abc":
        queue.tracker.add(f"after {title}", blocked_by=[title])
    assert f"lacks the work of its blocker {queue.tracker.get('b').id}" in project.run(*DISPATCH).stdout
    assert sorted(queue.done()) == ["a", "after a", "after c", "b", "c"]


def test_a_conflict_with_a_squash_is_not_laid_on_one_of_its_tasks(project, queue):
    land(queue, "a", "b")
    queue.submit("c", files={"a.work": "other\n"})
    project.git("merge", "--squash", LANDED)
    project.git("commit", "--no-edit")
    project.start("land").communicate()
    assert f"meanwhile: {project.git('rev-parse', 'main')[:12]} 'Squashed" in queue.submission("c")["reason"]


@pytest.mark.parametrize("way", ["deleted", "squashed", "rebased", "replayed"])
def test_a_task_runs_only_with_the_work_of_its_blocker(project, queue, way):
    commit_secret(project)
    land(queue, "a")
    work = project.git("rev-parse", LANDED)
    amend(project)
    if way != "replayed":
        project.git("branch", "-D", LANDED)
    if way == "squashed":
        project.git("cherry-pick", "--no-commit", work)
        project.git("commit", "-m", "Squashed")
    if way == "rebased":
        project.git("cherry-pick", work)
    queue.tracker.add("b", blocked_by=["a"])
    if way == "deleted":
        result = project.run(*DISPATCH)
        assert f"lacks the work of its blocker {queue.tracker.get('a').id}" in result.stdout
        assert queue.done() == ["a"]
        project.git("cherry-pick", work)
    project.run(*DISPATCH)
    assert queue.done() == ["a", "b"]
