"""A board that is committed: checkouts, stashes, clones, pulls and merges."""

import pytest

from support.boards import edit, notices, row, save, with_cell, without_row
from support.project import PUNCHLIST, Project, python_line, refused, titles


def clone_of(project, name, driver=True):
    project.git("clone", "-q", ".", project.root.parent / name)
    clone = Project(project.root.parent / name)
    if driver:
        use_driver(clone)
    return clone


def use_driver(project):
    project.git("config", "merge.punchlist.driver", f'"{PUNCHLIST}" merge-driver %O %A %B')
    project.write(".git/info/attributes", "AGENT_TASKS.md merge=punchlist\n")


def pull(project, other):
    other.commit()
    project.commit()
    return project.git("pull", "--no-rebase", "--no-edit", other.root, "main", check=False)


def states(tracker):
    return {task.title: task.state for task in tracker.list()}


@pytest.fixture
def mate(project, three):
    project.commit()
    use_driver(project)
    with clone_of(project, "mate") as clone:
        yield clone


def test_checking_out_an_older_board_undoes_nothing(project, three):
    old = project.commit()
    three.complete("lexer")
    three.delete("docs")
    three.add("newer")
    edit(project, "parser", "Priority", 0)
    expected = [task.to_json() for task in three.list()]
    project.commit()
    for target in (old, "main", old):
        project.git("checkout", "-q", target)
        assert [task.to_json() for task in three.list()] == expected
        assert project.git("status", "--porcelain") == ""
    three.add("last")
    assert "done" in row(project.read(), "lexer")
    assert "`docs`" not in project.read()
    assert not notices(project.read())


def test_stash_and_pop_lose_nothing(project, three):
    project.commit()
    three.complete("lexer")
    edit(project, "docs", "Message", "typed, not yet read")
    project.git("stash")
    assert three.get("lexer").state == "done"
    project.git("stash", "pop")
    assert (three.get("lexer").state, three.get("docs").message) == ("done", "typed, not yet read")


def test_a_fresh_clone_gives_back_the_tasks_and_reading_leaves_it_clean(project):
    project.configure(f"[checks]\nok = {python_line('-V')}")
    tracker = project.tracker()
    tracker.add("lexer", plan="v1", check="ok", paths="src/a.py", assignee="kim", tags="a, b")
    tracker.add("parser", plan="v1", blocked_by="lexer", description="two\nlines", acceptance="a | b")
    tracker.add("parser", plan="v2", priority=0.5, not_before="2099-01-01T00:00Z")
    tracker.add("water", every="1d")
    tracker.block(tracker.add("ask").id, "Which one?")
    tracker.complete("lexer", note="see a.py")
    tracker.edit("lexer", title="the lexer")
    project.commit()

    def lasting(task):
        times = dict.fromkeys(("created_at", "created_by", "updated_at", "completed_at"))
        return task.to_json() | times | {"proof": task.proof and task.proof[:2]}

    with clone_of(project, "clone") as clone:
        assert list(map(lasting, clone.tracker().list())) == list(map(lasting, tracker.list()))
        assert clone.tracker().get("the lexer").proof.verdict == "attested"
        for command in ("list", "next", "prime", "log"):
            clone.run(command)
        assert clone.git("status", "--porcelain") == ""


def test_a_pull_brings_a_teammates_rows_and_changes(project, three, mate):
    three.complete("docs")
    project.commit()
    mate.git("pull", "-q")
    theirs = mate.tracker("kim")
    theirs.add("theirs", blocked_by="lexer")
    theirs.complete("lexer")
    theirs.delete("parser")
    theirs.edit("docs", status="coding")
    mate.commit()
    project.git("pull", "-q", "--ff-only", mate.root, "main")
    assert states(three) == {"lexer": "done", "docs": "open", "theirs": "open"}
    assert three.get("lexer").proof.verdict == "attested"
    assert project.git("status", "--porcelain") == ""
    three.add("more")
    assert not notices(project.read())


def test_a_teammates_board_yields_to_changes_and_claims_made_here(project, three, mate):
    three.claim("lexer")
    three.edit("parser", message="ours")
    theirs = mate.tracker("kim")
    theirs.complete("lexer")
    theirs.edit("parser", message="theirs", priority=0)
    save(project, mate.read())
    assert three.get("lexer").owner == "ann"
    assert (three.get("parser").message, three.get("parser").priority) == ("ours", 0)
    said = "\n".join(notices(project.read()))
    assert '"theirs"' in said
    assert "claimed by ann" in said


def test_two_clones_that_add_and_finish_different_tasks_merge_cleanly(project, three, mate):
    three.add("ours", blocked_by="docs")
    three.complete("lexer")
    three.edit("docs", priority=0)
    theirs = mate.tracker("kim")
    theirs.add("theirs", plan="v1")
    theirs.complete("parser")
    theirs.edit("docs", message="from kim")
    save(mate, mate.read().replace("# Agent Tasks\n", "# Agent Tasks\n\nAsk kim first.\n"))

    assert "CONFLICT" not in pull(project, mate)
    assert "Ask kim first." in project.read()
    expected = {"lexer": "done", "parser": "done", "docs": "open", "ours": "open", "theirs": "open"}
    assert states(three) == expected
    assert (three.get("docs").priority, three.get("docs").message) == (0, "from kim")
    assert three.get("theirs").plan == "v1"

    theirs.list()
    assert "CONFLICT" not in pull(mate, project)
    assert states(theirs) == expected
    assert theirs.get("ours").blocked_by == (three.get("docs").id,)
    three.add("after")
    assert not notices(project.read())


def test_a_rename_on_one_side_merges_with_an_edit_on_the_other(project, three, mate):
    three.edit("docs", title="the manual")
    mate.tracker().edit("docs", priority=0)
    assert "CONFLICT" not in pull(project, mate)
    assert three.get("the manual").priority == 0
    assert len(three.list()) == 3


@pytest.mark.parametrize(
    "theirs", [lambda t: with_cell(t, "docs", "Message", "theirs"), lambda t: without_row(t, "docs")]
)
def test_a_real_clash_is_an_ordinary_conflict_and_calls_go_on(project, three, mate, theirs):
    three.edit("docs", message="ours")
    save(mate, theirs(mate.read()))
    assert "CONFLICT" in pull(project, mate)
    conflicted = project.read()
    assert conflicted.count("<<<<<<< ") == 1
    line = conflicted.split("\n").index("<<<<<<< ours") + 1

    assert f"conflict markers at line {line}" in project.run("add", "meanwhile").stderr
    assert project.read() == conflicted
    with Project(project.root.parent / "no store") as bare, refused("board_unreadable", f"line {line}"):
        save(bare, conflicted)
        bare.tracker().list()

    project.git("checkout", "--ours", "AGENT_TASKS.md")
    assert three.get("docs").message == "ours"
    assert "`meanwhile`" in project.read()


def test_without_the_driver_a_conflict_over_the_closing_comment_resolves_itself(project, tracker):
    tracker.add_many({"title": f"task {number}"} for number in range(9))
    project.commit()
    with clone_of(project, "mate", driver=False) as mate:
        tracker.edit("task 0", message="ours")
        mate.tracker().edit("task 4", message="theirs")
        assert "CONFLICT" in pull(project, mate)
    assert titles(tracker.list(grep="ours|theirs")) == ["task 0", "task 4"]
    assert "<<<<<<<" not in project.read()


@pytest.mark.parametrize("settings", ["", 'storage_folder = "plans/now"'])
def test_a_branch_that_lacks_the_board_gets_none_that_blocks_the_way_back(project, settings):
    project.configure(settings)
    old = project.commit()
    project.run("add", "first")
    project.commit()
    project.git("checkout", "-qb", "old", old)
    assert "switching to main" in project.run("add", "second").stderr
    project.run("list")
    assert project.git("status", "--porcelain") == ""
    project.git("checkout", "-q", "main")
    assert titles(project.tracker().list()) == ["first", "second"]


@pytest.mark.parametrize("known", ["no", "tracked", "by a rule"])
def test_init_has_git_ignore_a_board_that_it_does_not_know(project, known):
    project.commit()
    project.run("add", "first")
    if known == "tracked":
        project.commit()
    elif known == "by a rule":
        project.write(".gitignore", "!AGENT_TASKS.md\n")
    project.run("init")
    project.commit()
    project.run("add", "second")
    assert project.git("status", "--porcelain").split() == ([] if known == "no" else ["M", "AGENT_TASKS.md"])
