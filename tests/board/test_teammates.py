"""A teammate's answers, reopenings and deletions, however git brings them."""

import re

import pytest

from support.boards import edit, notices, row, save, without_row
from support.project import PUNCHLIST, Project

pytestmark = pytest.mark.filterwarnings("ignore:AGENT_TASKS.md")
START = {"ask": "blocked", "made": "done", "spare": "open", "other": "open"}
ANSWERED = {"ask": "open", "made": "open", "other": "open"}


def states(tracker):
    return {task.title: task.state for task in tracker.list() if not task.title.startswith("gap")}


def said(project, tracker):
    """The notices, which a committed board shows from the next write on."""
    tracker.add("gap, last")
    return "\n".join(notices(project.read()))


def use_driver(project):
    project.git("config", "merge.punchlist.driver", f'"{PUNCHLIST}" merge-driver %O %A %B')
    project.write(".git/info/attributes", "AGENT_TASKS.md merge=punchlist\n")


def pull(project, other, *options):
    other.commit()
    if project.git("status", "--porcelain"):
        project.commit()
    return project.git("pull", "--no-edit", *(options or ["--no-rebase"]), other.root, "main", check=False)


@pytest.fixture
def mate(project, tracker):
    gaps = [f"gap {number}" for number in range(4)]
    tracker.add_many({"title": title} for title in ["ask", "made", "spare", *gaps[:2], "other", *gaps[2:]])
    tracker.block("ask", "Which salt?")
    tracker.complete("made")
    tracker.edit("gap 0", notes="so that no side adds a column")
    project.commit()
    project.git("clone", "-q", ".", project.root.parent / "mate")
    with Project(project.root.parent / "mate") as clone:
        yield clone


def answer(mate):
    theirs = mate.tracker("kim")
    theirs.reopen("ask", "Sea salt")
    theirs.reopen("made", "Not good")
    theirs.delete("spare")
    return theirs


@pytest.mark.parametrize("way", ["--ff-only", "--no-rebase", "--rebase", "--squash"])
def test_an_answer_a_reopening_and_a_deletion_arrive(project, tracker, mate, way):
    use_driver(project)
    answer(mate)
    if way != "--ff-only":
        tracker.edit("other", message="ours")
    assert "CONFLICT" not in pull(project, mate, way, *(["--no-rebase"] if way == "--squash" else []))
    assert states(tracker) == ANSWERED
    assert "Sea salt" in tracker.get("ask").notes
    assert (tracker.get("ask").blocked_reason, tracker.get("made").proof) == ("", None)
    assert not said(project, tracker)


@pytest.mark.parametrize("way", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("kept", [None, 1, 2])
def test_they_arrive_without_the_driver_whichever_closing_comment_is_kept(project, tracker, mate, way, kept):
    answer(mate)
    tracker.edit("other", message="ours")
    assert "CONFLICT" in pull(project, mate, way)
    if kept:
        conflict = r"<<<<<<< .*\n(.*\n)=======\n(.*\n)>>>>>>> .*\n"
        save(project, re.sub(conflict, lambda found: found[kept], project.read()))
        project.commit()
    assert states(tracker) == ANSWERED
    assert tracker.get("other").message == "ours"


def test_a_task_that_changed_here_stays_and_gets_a_notice(project, tracker, mate):
    answer(mate)
    mate.commit()
    tracker.block("ask", "Which pepper?")
    tracker.reopen("made")
    tracker.complete("made")
    tracker.edit("spare", message="needed")
    project.git("stash")
    project.git("pull", "-q", "--ff-only", mate.root, "main")
    assert states(tracker) == START
    assert tracker.get("ask").blocked_reason == "Which pepper?"
    text = said(project, tracker)
    assert all(re.search(f"'{title}'.* changed here", text) for title in ("ask", "made", "spare"))


def test_what_a_teammate_never_saw_is_neither_deleted_nor_reopened(project, tracker, mate):
    mate.tracker().edit("other", message="theirs")
    tracker.add("ours")
    tracker.complete("spare")
    assert "CONFLICT" in pull(project, mate)
    project.git("checkout", "--theirs", "AGENT_TASKS.md")
    project.commit()
    assert states(tracker) == START | {"ours": "open", "spare": "done"}
    assert tracker.get("other").message == "theirs"
    assert not said(project, tracker)


def test_a_board_that_is_copied_in_deletes_and_reopens_no_finished_task(project, tracker, mate):
    answer(mate)
    save(project, mate.read())
    assert states(tracker) == START
    assert "does not show" in said(project, tracker)


def test_old_checkouts_and_replays_undo_nothing(project, tracker, mate):
    use_driver(project)
    theirs = answer(mate)
    theirs.add("brief")
    skipped = mate.commit()
    theirs.complete("made")
    theirs.delete("brief")
    tracker.edit("other", message="ours")
    pull(project, mate)
    merged = project.git("rev-parse", "HEAD")
    assert states(tracker) == ANSWERED | {"made": "done"}
    tracker.restore("spare")
    tracker.block("ask", "Which salt?")
    project.commit()
    for target in (skipped, merged, f"{merged}^1", f"{merged}^2", "main"):
        project.git("checkout", "-q", target)
        assert states(tracker) == START


def test_changes_keep_arriving_both_ways_between_clones_that_rebase(project, tracker, mate):
    for clone in (project, mate):
        use_driver(clone)
    theirs = answer(mate)
    tracker.complete("other")
    pull(project, mate, "--rebase")
    mate.git("pull", "-q", "--ff-only", project.root, "main")
    theirs.reopen("other")
    theirs.restore("spare")
    mate.commit()
    project.git("pull", "-q", "--ff-only", mate.root, "main")
    assert states(tracker) == ANSWERED | {"spare": "open"}
    tracker.delete("made")
    tracker.block("ask", "How much?")
    project.commit()
    mate.git("pull", "-q", "--ff-only", project.root, "main")
    assert states(theirs) == states(tracker)


def test_an_answer_that_was_typed_committed_and_then_started_arrives(project, tracker, mate):
    edit(mate, "ask", "Status", "pending")
    mate.commit()
    mate.tracker("kim").claim("ask")
    pull(project, mate)
    assert (tracker.get("ask").state, tracker.get("ask").owner) == ("active", "kim")


def test_changes_that_took_several_commits_arrive(project, tracker, mate):
    theirs = mate.tracker("kim")
    theirs.edit("made", message="looks wrong")
    theirs.edit("spare", priority=0)
    mate.commit()
    answer(mate)
    mate.commit()
    theirs.edit("made", status="coding")
    pull(project, mate)
    assert states(tracker) == ANSWERED
    assert not said(project, tracker)


def test_a_rebase_that_overwrites_our_board_undoes_nothing(project, tracker, mate):
    mate.tracker().edit("other", message="theirs")
    mate.git("commit", "-qam", "Earlier", "--date=2020-01-01T00:00:00Z")
    tracker.add("ours")
    tracker.complete("spare")
    project.commit()
    mate.git("pull", "--rebase", project.root, "main", check=False)
    mate.git("checkout", "--theirs", "AGENT_TASKS.md")
    mate.git("commit", "-qa", "--reuse-message=REBASE_HEAD")
    project.git("pull", "-q", "--ff-only", mate.root, "HEAD")
    assert states(tracker) == START | {"ours": "open", "spare": "done"}


def test_a_row_that_is_cut_and_pasted_in_a_fresh_clone_is_moved(mate):
    theirs, text = mate.tracker(), mate.read()
    assert states(theirs) == START
    cut = without_row(text, "spare")
    save(mate, cut)
    theirs.list()
    save(mate, cut.replace(row(text, "ask"), f"{row(text, 'spare')}\n{row(text, 'ask')}"))
    assert states(theirs) == START


def test_a_plan_that_a_teammate_archived_loses_no_task(project, tracker, mate):
    tracker.complete(tracker.add("planned", plan="v1").id, proof="text:seen")
    project.commit()
    mate.git("pull", "-q")
    theirs = mate.tracker()
    theirs.close_plan("v1")
    theirs.archive_plan("v1")
    pull(project, mate)
    assert tracker.get("planned").state == "done"


def test_a_detail_that_a_teammate_changed_or_cleared_arrives(project, three, mate):
    theirs = mate.tracker("kim")
    theirs.edit("docs", description="First", assignee="kim")
    pull(project, mate)
    assert three.get("docs").description == "First"
    theirs.edit("docs", description="Second", assignee=None)
    pull(project, mate)
    assert (three.get("docs").description, three.get("docs").assignee) == ("Second", None)


def look_at(project, mate, *how):
    mate.commit()
    project.git("fetch", "-q", mate.root, "main:idea")
    project.git("checkout", "-q", *how, "idea")


@pytest.mark.parametrize("how", [(), ("--detach",)])
@pytest.mark.parametrize("by_hand", [False, True])
def test_looking_at_a_branch_changes_no_task_and_merging_it_does(project, tracker, mate, how, by_hand):
    if by_hand:
        save(mate, without_row(mate.read(), "spare") + "| theirs |\n")
    else:
        answer(mate).add("theirs")
    look_at(project, mate, *how)
    assert "It would delete 'spare'" in project.run("list").stderr
    tracker.edit("other", message="meanwhile")
    assert (states(tracker), project.git("status", "--porcelain")) == (START, "")
    project.git("checkout", "-q", "main")
    assert states(tracker) == START
    assert "punchlist apply" not in project.run("status").stdout
    project.git("merge", "-q", "idea")
    assert {"spare", "theirs"} & states(tracker).keys() == {"theirs"}
    assert not said(project, tracker)


def test_the_notice_about_a_branch_applies_its_board(project, tracker, mate):
    answer(mate)
    look_at(project, mate)
    save(project, project.read() + "| typed |\n")
    (number,) = re.findall(r"punchlist apply (\d+)", project.run("list").stderr)
    project.run("apply", number)
    assert states(tracker) == ANSWERED | {"typed": "open"}
    assert not said(project, tracker)


def test_a_new_branch_takes_what_the_default_branch_brings(project, tracker, mate):
    mate.tracker().list()
    mate.git("checkout", "-qb", "topic")
    tracker.delete("spare")
    project.commit()
    mate.git("pull", "-q", "--ff-only", "origin", "main")
    assert "spare" not in states(mate.tracker())
