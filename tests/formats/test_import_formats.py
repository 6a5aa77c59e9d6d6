"""Each format's reader, and the promises that every import keeps."""

import json

import pytest

from punchlist.board.sync.markdown_import import read_markdown
from punchlist.bootstrap import open_context
from punchlist.formats import backup, importing
from punchlist.formats.source import Item, Source
from punchlist.formats.states import status_of
from punchlist.model.errors import Refused
from punchlist.tasks import plans


@pytest.fixture
def context(project):
    opened = open_context(project.root, print)
    yield opened
    opened.engine.database.close()


@pytest.fixture
def load(context, tmp_path):
    def load(content, name="in.json", **options):
        if content is not None:
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return importing.import_file(context, str(tmp_path / name), read_markdown, **options)

    return load


def by_title(imported):
    return {task.title: task for task in imported.added}


def ready(imported):
    return [task.title for task in imported.added if task.ready]


def test_other_trackers_words_for_a_status():
    words = {
        "MERGED": "done", "✅ Shipped": "done", "**Merged** (#12)": "done", "✅": "done", "Won\u2019t Do": "cancelled",
        "Icebox": "on-hold", "in_progress": "in-progress", "Not done": "pending", "done?": None, "": None,
    }  # fmt: skip
    assert {word: status_of(word) for word in words} == words


def test_parents_in_a_cycle_or_too_deep_are_cut_and_listed(context):
    source = Source("Test")
    for key, parent in [("a", "b"), ("b", "a"), *((f"n{n}", f"n{n - 1}" if n else None) for n in range(24))]:
        source.add(Item(key, {"title": key}, (), parent))
    imported = importing.import_source(context, source)
    tasks = by_title(imported)
    assert (len(tasks), tasks["a"].parent, tasks["b"].parent) == (26, tasks["b"].id, None)
    assert tasks["n23"].parent == tasks["n19"].id
    cycle, depth = imported.not_carried
    assert "closes a cycle" in cycle and depth.startswith("3 tasks")


def test_beads_work_that_is_held_back_is_not_ready(load):
    def issue(title, kind=None, **more):
        links = [{"depends_on_id": kind[1], "type": kind[0]}] if kind else []
        return {"id": title, "title": title, "status": "open", "dependencies": links} | more

    issues = [
        issue("free"), issue("undo", ("conditional-blocks", "free")), issue("pin", pinned=True),
        issue("gate", issue_type="gate"), issue("epic", status="deferred"), issue("part", ("parent-child", "epic")),
        issue("soon", defer_until="2999-01-01"), issue("then", ("parent-child", "soon")),
    ]  # fmt: skip
    imported = load({"schema_version": 2, "data": issues})
    tasks = by_title(imported)
    assert (len(tasks), ready(imported)) == (8, ["free"])
    assert (tasks["part"].parent, tasks["part"].source_id) == (tasks["epic"].id, "part")
    later = load([issue("more", ("blocks", "free"))])
    assert later.added[0].blocked_by == (tasks["free"].id,)


def test_a_short_list_from_beads_is_not_taken_for_our_own(load):
    issues = [{"id": "x-1", "title": "Dig\0", "status": "open", "pinned": True}]
    imported = load(issues)
    assert [(task.title, task.state) for task in imported.added] == [("Dig", "blocked")]
    assert "NUL" in imported.not_carried[0]


def test_task_master_keeps_repeated_ids_and_holds_the_subtasks_of_finished_tasks(load):
    tasks = [
        {"id": n, "title": status, "status": status, "subtasks": [{"id": 1, "title": f"In {status}"}]}
        for n, status in enumerate(["cancelled", "deferred", "done"])
    ]
    twins = [{"id": 7, "title": "Dig", "status": "done"}, {"id": 7, "title": "Sow"}]
    tasks.append({"id": 7, "title": "Garden", "acceptanceCriteria": ["Green", "Wet"], "subtasks": twins})
    imported = load({"master": {"tasks": tasks}})
    garden = by_title(imported)["Garden"]
    assert (ready(imported), garden.progress, garden.acceptance) == (["Sow"], "1 of 2", "- Green\n- Wet")
    twins.insert(0, {"id": 7, "title": "Rake"})
    assert [(t.title, t.parent) for t in load({"master": {"tasks": tasks}}).added] == [("Rake", garden.id)]


def test_a_grown_file_adds_only_what_is_new_to_subtasks_that_have_no_parent(load, tracker):
    tracker.add("Part")
    whole = tracker.add("Whole", blocked_by="Part")
    subtasks = [{"id": 1, "title": "Part"}, {"id": 2, "title": "New"}]
    imported = load({"tasks": [{"id": 1, "title": "Whole", "subtasks": subtasks}]})
    assert [(task.title, task.parent) for task in imported.added] == [("New", whole.id)]


def test_ralph_ranks_are_an_order_and_not_levels(load, context):
    stories = [
        {
            "id": f"US-{rank}",
            "title": f"s{rank}",
            "priority": rank,
            "passes": rank == 1,
            "acceptanceCriteria": ["Ok"],
        }
        for rank in (10, 1, 2)
    ]
    imported = load({"branchName": "ralph/garden", "description": "Grow food", "userStories": stories})
    assert ready(imported) == ["s2", "s10"]
    assert {(t.priority, t.plan, t.acceptance) for t in imported.added} == {(None, "garden", "- Ok")}
    assert plans.get(context, "garden").spec == "Grow food"


def test_a_backlog_folder_has_a_task_for_each_file(load, tmp_path):
    files = {
        "tasks/back-1 - Dig.md": "id: BACK-1\ntitle: Dig\nstatus: To Do\nassignee: [@kim]\n---\n## Description\n"
        "Deep\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 No stones\n<!-- AC:END -->",
        "tasks/back-2 - Sow.md": "id: BACK-2\ntitle: >-\n  Sow the\n  rows\ndependencies:\n  - task-001\n---",
        "tasks/back-2.1 - No.md": "id: back-2.1\ntitle: No\nparent_task_id: task-2\n---",
        "completed/back-3 - Plan.md": "id: BACK-3\ntitle: Plan\n---",
        "drafts/draft-1 - Pond.md": "id: DRAFT-1\ntitle: Pond\nstatus: To Do\n---",
        "tasks/readme.md": "Tasks live here.",
    }
    for name, text in files.items():
        (tmp_path / "backlog" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "backlog" / name).write_text(f"---\n{text}\n")
    imported = load(None, "backlog")
    tasks = by_title(imported)
    dig = tasks["Dig"]
    assert (ready(imported), tasks["No"].parent, tasks["Plan"].state) == (
        ["Dig"],
        tasks["Sow the rows"].id,
        "done",
    )
    assert (dig.description, dig.acceptance, dig.assignee) == ("Deep", "- [ ] #1 No stones", "kim")
    assert imported.not_carried == ["The file tasks/readme.md, which has no front matter."]


JIRA = """\
Summary,Issue key,Issue id,Status,Resolution,Priority,Labels,Labels,Parent,Outward issue link (Blocks),Sprint
Garden,G-1,101,To Do,,Highest,beds,spring,,,1
"Dig, deep",G-2,102,Open,,Lowest,,,101,G-3,1
Sow,G-3,103,Backlog,,,,,Garden,,
Pond,G-4,104,Closed,Won't Do,,,,,,
Shed,G-5,105,Erledigt,,,,,,,
"""


@pytest.mark.parametrize(
    "text", [JIRA, "\ufeffOur work;;\r\n;;\r\n" + JIRA.replace(",", ";").replace("Dig;", "Dig,") + ";;\r\n"]
)
def test_csv_from_jira_or_saved_by_a_spreadsheet(load, text):
    imported = load(text, "jira.csv")
    garden, dig, sow, pond, shed = imported.added
    assert (ready(imported), pond.state, shed.state) == (["Dig, deep"], "cancelled", "blocked")
    assert (garden.tags, garden.priority, garden.source_id) == (("beds", "spring"), 0, "G-1")
    assert (dig.parent, sow.parent, sow.blocked_by) == (garden.id, garden.id, (dig.id,))
    assert (garden.description, sow.description) == ("Sprint: 1", "")
    assert [
        task.title for task in load(text + "Sow,G-6\n".replace(",", ",;"[";" in text]), "jira.csv").added
    ] == ["Sow"]


def test_a_column_of_ticks_is_a_status(load):
    imported = load("Task,Done\na,TRUE\nb,FALSE\nc,\nd,3/1/2027\ne,half\n", "list.csv")
    assert [task.state for task in imported.added] == ["done", "open", "open", "done", "blocked"]


def test_our_own_list_may_name_tasks_by_title_and_in_the_store(load, tracker, context):
    here = tracker.add("Here")
    tasks = [
        {"id": 1, "title": "A", "blocked_by": ["Here"], "subtasks": [{"title": "Test"}]},
        {
            "title": "B",
            "blocked_by": [1],
            "subtasks": [{"title": "Test"}, {"title": "Ship", "blocked_by": ["Test"]}],
        },
        {"title": "C", "parent": "A"},
    ]
    document = {"plan": {"name": "v1", "spec": "Rules"}, "tasks": tasks}
    a, _, b, test, ship, c = load(document, plan="v2").added
    assert (a.blocked_by, b.blocked_by, ship.blocked_by) == ((here.id,), (a.id,), (test.id,))
    assert (test.parent, c.parent, c.plan, plans.get(context, "v2").spec) == (b.id, a.id, "v2", "Rules")
    assert load(document, plan="v2").added == []
    assert len(load(document, plan="v3").added) == 6


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.json", [{"title": "a", "blocked_by": ["b"]}], "no task 'b'"),
        ("in.json", [{"title": "a", "subtasks": [{"title": "b", "blocked_by": ["a"]}]}], "cycle"),
        ("in.json", [{"title": "a", "priority": "soon"}], "not a priority"),
        ("in.json", {"name": "a package"}, "no list of tasks.*Ralph"),
        ("in.csv", "Price,Size\n1,2\n", "no column named Summary.*'Price', 'Size'.*--column title=Price"),
        ("in.csv", 'Title,Status\n"a,done\nb,open\n', "line 2.*quote"),
        (".beads/issues.jsonl", None, "bd export"),
        (".", None, "folder with no Backlog.md tasks"),
    ],
)
def test_a_refusal_names_the_cause_and_adds_nothing(load, tracker, name, content, cause):
    with pytest.raises(Refused, match=cause):
        load(content, name)
    assert tracker.list() == []


@pytest.mark.parametrize("is_busy", [False, True], ids=["restored", "merged"])
def test_an_export_keeps_parents_source_ids_and_specs(load, context, new_project, tmp_path, is_busy):
    tasks = [{"id": "T1", "title": "a", "subtasks": [{"id": "T2", "title": "b"}]}]
    a, b = load({"plan": {"name": "v1", "spec": "Rules"}, "tasks": tasks}).added
    backup.export_to(context, str(tmp_path / "export.jsonl"))
    with new_project(tmp_path / "other") as other:
        if is_busy:
            other.tracker().add("ours")
        assert other.json("import", tmp_path / "export.jsonl")["total"] == 2
        there = other.tracker().get("T2")
        assert (there.id, there.parent, other.tracker().get("T1").progress) == (b.id, a.id, "0 of 1")
        assert '"spec": "Rules"' in other.run("export").stdout


def test_a_dry_run_of_stdin_shows_the_tree(project):
    given = json.dumps([{"title": "Garden", "subtasks": [{"title": "Dig"}]}])
    with open(project.write("../tasks", given)) as stdin:
        summary, garden, dig = project.run("import", "-", "--dry-run", stdin=stdin).stdout.splitlines()
    assert summary == "Would import 2 tasks from a list of tasks."
    assert dig.index("Dig") > garden.index("Garden")
