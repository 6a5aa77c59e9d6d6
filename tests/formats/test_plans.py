"""Plans arrive whole: their prose, their order, their criteria, and the boxes to tick."""

import pytest

from punchlist.formats import checklist, spreadsheet
from punchlist.formats.ticks import Boxes
from punchlist.model.errors import Refused
from support.agents import agent

STEPS = """\
# Shed

**Goal:** A dry shed.

### Task 1: Clear the ground
- [x] Commit

### Task 2: Lay the floor

**Files:**
- Create: `shed/floor.py`

- [ ] **Step 1: Test**

```python
### Task 9: in code
```

- [ ] Commit

### Task 3: Raise the walls
- [ ] Commit

## Afterwards
- [ ] Admire it
"""
STORY = """\
# Story 1.2: Beds

## Acceptance Criteria
1. The bed is level.
   - Use a board.
2. No stones are left.
3. The rows are straight.

## Tasks / Subtasks
- [ ] **Task 1: Dig** (AC: #1, 2)
  - [ ] Subtask 1.1: Mark it
  - [ ] Subtask 1.2: Turn it
- [ ] Sow (AC: 2-3)

## Dev Notes
Clay soil.
- [ ] Reviewed
"""
GSD = """\
---
depends_on: [{}]
---
<objective>
Make beds.
</objective>
<tasks>
<task type="auto">
  <name>Task 1: Dig</name>
  <files>beds/dig.py, beds/map.txt</files>
  <action>Go on while depth < 30 && dry.</action>
  <done>It is level.</done>
</task>
<task type="checkpoint:human-verify">
  <what-built>A bed</what-built>
</task>
</tasks>
"""


def read(text):
    source = checklist.read(text, "docs/shed.md")
    titles = {key: item.fields["title"] for key, item in source.items.items()}
    waits = {titles[key]: [titles[each] for each in its] for key, its in source.edges().items() if its}
    return {item.fields["title"]: item.fields for item in source.items.values()}, waits, source.plans


def test_text_beside_a_box_goes_to_its_task_and_the_rest_to_the_spec():
    text = "# Shed\nUse oak.\n\n## Floor\nKeep it dry.\n- [ ] a\n\n"
    text += "**How:**\n```\nsaw()\n```\n- [ ] b\n\n## Notes\nNo nails.\n"
    tasks, _, [plan] = read(text)
    listed = "Listed under: Shed > Floor\n\nKeep it dry."
    assert tasks["a"]["description"] == f"**How:**\n```\nsaw()\n```\n\n{listed}"
    assert (tasks["b"]["description"], tasks["b"]["plan"]) == (listed, "shed")
    assert " ".join(plan.spec.split()) == "# Shed Use oak. ## Floor Keep it dry. ## Notes No nails."
    assert read("# Shed\n\n- Floor\n  - [ ] a\n")[2] == []


def test_a_plan_of_steps_has_a_task_for_each_heading(project):
    tasks, waits, [plan] = read(STEPS)
    assert [task["status"] for task in tasks.values()] == ["done", "pending", "pending"]
    assert waits == {"Raise the walls": ["Lay the floor"]}
    floor = tasks["Lay the floor"]
    assert floor["description"] == STEPS[STEPS.index("**Files") : STEPS.index("\n\n### Task 3")]
    assert (floor["paths"], floor["source_id"]) == (("shed/floor.py",), "2")
    assert plan.spec == "# Shed\n\n**Goal:** A dry shed.\n\n## Afterwards\n- [ ] Admire it"
    ticked = Boxes(STEPS.encode()).ticked(floor["source_boxes"].split()).decode()
    assert ticked == STEPS.replace("[ ]", "[x]", 2)
    project.run("import", project.write("shed.md", STEPS))
    grown = ticked.replace("### Task 3", "### Task 3: Sweep\n### Task 4")
    assert [t["title"] for t in project.json("import", project.write("shed.md", grown))["tasks"]] == ["Sweep"]


def test_a_file_that_was_imported_as_boxes_is_not_imported_again_as_a_plan_of_steps(project, tracker):
    project.write("shed.md", STEPS.replace("### Task", "### Part"))
    first = project.json("import", "shed.md")["total"]
    project.write("shed.md", STEPS + "- [ ] Paint it\n")
    again = project.json("import", "shed.md")
    assert (first, again["tasks"][-1]["title"]) == (5, "Paint it")
    assert "Lay the floor" not in {task["title"] for task in again["tasks"]}


def test_a_story_gives_its_tasks_the_criteria_that_they_cite():
    tasks, waits, [plan] = read(STORY)
    assert list(tasks) == ["Dig", "Sow"]
    assert tasks["Dig"]["description"].startswith("- [ ] Subtask 1.1: Mark it\n- [ ] Subtask 1.2: Turn it")
    assert Boxes(STORY.encode()).ticked(tasks["Dig"]["source_boxes"].split()).decode() == STORY.replace(
        "[ ]", "[x]", 3
    )
    assert tasks["Dig"]["acceptance"] == "1. The bed is level.\n   - Use a board.\n2. No stones are left."
    assert tasks["Sow"]["acceptance"] == "2. No stones are left.\n3. The rows are straight."
    assert waits == {"Sow": ["Dig"]}
    assert plan.spec.endswith("Clay soil.\n- [ ] Reviewed")


def test_kiro_tasks_marked_as_parallel_run_together():
    text = "- [ ] 1.1 a\n- [ ] 1.2 (P) b\n- [ ] 1.3 c (P)\n- [ ] 1.4 d\n  - _Depends: 1.1_\n"
    assert read(text)[1] == {"b": ["a"], "c": ["a"], "d": ["a", "b", "c"]}


@pytest.mark.parametrize("names", [["p"], ["p/01-01-PLAN.md", "p/01-02-PLAN.md"]])
@pytest.mark.parametrize("earlier", ['"01-01"', "1"])
def test_gsd_plans_wait_for_those_that_they_depend_on(project, tracker, names, earlier):
    project.write("p/01-01-PLAN.md", GSD.format(""))
    project.write("p/01-02-PLAN.md", GSD.format(earlier))
    for name in names:
        assert project.json("import", name)["not_carried"] == []
    dig, look, later = map(tracker.get, ("01-01.1", "01-01.2", "01-02.1"))
    assert (dig.title, dig.acceptance, dig.paths) == ("Dig", "It is level.", ("beds/dig.py", "beds/map.txt"))
    assert dig.description.startswith("Go on while depth < 30 && dry.")
    assert (look.title, look.state, later.blocked_by) == ("Checkpoint: A bed", "blocked", (look.id,))


@pytest.mark.parametrize(
    ("text", "columns", "description"),
    [
        ("Description,Status,Priority\nDig,To Do,High\nSow,Done,Low", [], None),
        ("Project:,Garden\nTask,Status\nDig,In Progress\nSow,Done", [], None),
        ("number,title,body,state\n1,Dig,Deep,OPEN\n2,Sow,,CLOSED", [], "Deep"),
        ("Card Name,Card Description,List Name,Board\nDig,Deep,Doing,B\nSow,,Done,B", [], "Deep\n\nBoard: B"),
        (
            "Typ;Aufgabe;Zustand\nTask;Dig;To Do\nTask;Sow;Done",
            ["title=aufgabe", "status=Zustand"],
            "Typ: Task",
        ),
    ],
)
def test_columns_are_known_or_named(text, columns, description):
    dig, sow = (item.fields for item in spreadsheet.read(text, columns).items.values())
    assert (dig["title"], dig["status"], dig.get("description")) == ("Dig", "pending", description)
    assert (sow["title"], sow["status"]) == ("Sow", "done")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Aufgabe,Typ,Zustand\nDig,Task,To Do\nSow,Task,Done", "--column title=Aufgabe"),
        ("Aufgabe,Typ,\nDig,Task,Done\nSow,Task,Done", "--column title=Aufgabe"),
        ("Résumé,Description,État\nDig,Deep,To Do", "title=Résumé"),
        ("Dig,To Do,High\nSow,Done,Low", "Put a header"),
    ],
)
def test_a_row_of_data_is_never_the_header(text, advice):
    with pytest.raises(Refused, match=advice):
        spreadsheet.read(text)


def test_a_table_keeps_its_other_columns_and_the_text_around_it(project, tracker):
    project.run("import", project.write("work.md", "Use oak.\n\n| Task | Size |\n|-|-|\n| a | L |\n"))
    assert (tracker.get("a").description, tracker.get("a").plan) == ("Size: L", "work")
    assert '"spec": "Use oak."' in project.run("export").stdout


def test_paths_are_guessed_until_a_person_edits_them(project, tracker):
    project.run("import", project.write("docs/TODO.md", "- [ ] T1 Dig in `a.py`\n"))
    task = tracker.edit("T1", priority=1)
    assert (task.paths, task.stated_paths, task.source_file) == (("a.py",), (), "docs/TODO.md")
    assert tracker.edit("T1", paths=["b.py"]).stated_paths == ("b.py",)


def test_a_box_is_ticked_where_it_now_is_and_nothing_else_changes():
    keys = read("- [ ] 1. Dig\n- [ ] 2. Sow\n")[0]["Sow"]["source_boxes"].split()
    moved = b"\xef\xbb\xbf- [ ] 1. Sow\r\n- [ ] 2. Dig \xff\r\n"
    assert Boxes(moved).ticked(keys) == moved.replace(b"[ ]", b"[x]", 1)
    assert Boxes(b"- [ ] Dig\n").ticked(keys) == b"- [ ] Dig\n"


def test_boxes_are_ticked_as_work_lands_and_an_agents_own_tick_is_no_change(project, tracker):
    text = "- [ ] Beds\n  - [ ] Dig\n  - [ ] Sow in `seeds.txt`\n- [ ] Rest (deferred)\n"
    project.write("TODO.md", text)
    body = """
        import os, pathlib
        word, todo = os.environ["PUNCHLIST_TITLE"][:3], pathlib.Path("TODO.md")
        pathlib.Path(f"{word}.txt").write_text("x")
        todo.write_text(todo.read_text().replace("[ ] Dig", "[X] Dig" if word == "Dig" else "[ ] Dig"))
        """
    project.configure(agent(project, "w", body))
    project.commit()
    project.run("import", "TODO.md")
    tracker.edit("Dig", paths=["Dig.txt"])
    project.start("dispatch", "--agent", "w", "--worktrees").communicate()
    assert tracker.get("Beds").state == "done"
    assert (
        project.git("show", "punchlist/landed:TODO.md").lower()
        == text.replace("[ ]", "[x]", 3).lower().strip()
    )
