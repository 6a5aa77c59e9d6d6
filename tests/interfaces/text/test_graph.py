from hypothesis import given
from hypothesis import strategies as st

from punchlist.interfaces.text.graph import languages
from punchlist.interfaces.text.graph.drawing import draw, fitted
from punchlist.model.task import Task
from punchlist.reports.graphs import Excerpt

WAYS = {"─": "lr", "│": "ud", "┌": "dr", "┐": "dl", "└": "ur", "┘": "ul"}
WAYS |= {"├": "udr", "┤": "udl", "┬": "dlr", "┴": "ulr", "┼": "udlr"}


def followed(drawing, task):
    """The tasks that a reader reaches along the lines: rightward, and up or down at most once between columns."""
    lines = [line.plain for line in drawing.lines]
    starts = {(spot.row, spot.start): other for other, spot in drawing.spots.items()}
    found, spot = set(), drawing.spots[task]
    walkers = [(spot.row, spot.stop + 1, "r", False)]
    while walkers:
        row, x, heading, turned = walkers.pop()
        sign = lines[row][x : x + 1]
        if sign == ">":
            found.add(starts[row, x + 2])
        elif sign == "│" and heading == "r":
            walkers.append((row, x + 1, "r", turned))
        elif sign in WAYS:
            turned = turned and "────────" not in lines[row][x : x + 8]  # past a column, it may turn again
            for way in WAYS[sign]:
                if way == "r":
                    walkers.append((row, x + 1, "r", turned))
                elif way in "ud" and (way == heading or (heading == "r" and not turned)):
                    walkers.append((row + (1 if way == "d" else -1), x, way, True))
    return found


@given(st.lists(st.sets(st.integers(0, 9), max_size=3), max_size=10))
def test_every_edge_can_be_followed_and_tasks_lie_right_of_their_blockers(wishes):
    ids = [f"T-00000{number}" for number in range(len(wishes))]
    tasks = {i: Task(i, "x", blocked_by=tuple(ids[b] for b in wishes[n] if b < n)) for n, i in enumerate(ids)}
    drawing = draw(Excerpt(tasks, len(tasks), None))
    for task in tasks.values():
        for blocker in task.blocked_by:
            assert drawing.spots[blocker].stop < drawing.spots[task.id].start
            assert task.id in followed(drawing, blocker)


def test_on_a_narrow_screen_the_picture_is_cut_into_strips():
    tasks = {f"T-{n:06}": Task(f"T-{n:06}", "日本語", blocked_by=(f"T-{n - 1:06}",)) for n in range(12)}
    lines = fitted(Excerpt(tasks, 12, None), 80)
    assert max(line.cell_len for line in lines) <= 80
    assert "".join(line.plain for line in lines).count("語") == 12


def test_the_picture_marks_states_and_the_critical_path(project, tracker):
    waits = {"a": [], "b": ["a"], "c": ["a"], "d": ["b"], "e": ["c", "d"], "alone": []}
    tracker.add_many({"title": title, "blocked_by": blockers} for title, blockers in waits.items())
    tracker.complete("a")
    shown = project.run("graph").stdout
    for task in tracker.list():
        shown = shown.replace(f"{task.id} ", "")
    assert shown.split("\n")[0].startswith("✓ a ─┬─> ○ b* ")
    assert "○ c ──" in shown
    assert "\n\n○ alone\n" in shown
    assert project.json("graph")["critical_path"] == [tracker.get(title).id for title in "bde"]
    assert "3 of 6 tasks, around" in project.run("graph", "e", "--limit", "3").stderr


def test_a_title_stays_text_in_mermaid_and_dot(project, tracker):
    first = tracker.add('say "hi"] <b>\\')
    second = tracker.add("then", blocked_by=first.id)
    mermaid, dot = (project.run("graph", "--format", name).stdout for name in ("mermaid", "dot"))
    assert "say #34;hi#34;#93; #60;b#62;#92;" in mermaid
    assert f"T_{first.id[2:]} ==> T_{second.id[2:]}" in mermaid
    assert 'say \\"hi\\"] <b>\\\\"' in dot
    assert f'"{first.id}" -> "{second.id}"' in dot


def test_the_critical_path_runs_from_a_parents_blocker_through_its_subtasks(project, tracker):
    schema = tracker.add("schema")
    parent = tracker.add("sign-in", blocked_by="schema")
    form = tracker.add("form", parent="sign-in")
    check = tracker.add("check", parent="sign-in", blocked_by="form")
    assert project.json("graph")["critical_path"] == [schema.id, form.id, check.id, parent.id]
    assert "sign-in (0 of 2)*" in project.run("graph", "form").stdout
    mermaid, dot = (project.run("graph", "--format", name).stdout for name in ("mermaid", "dot"))
    assert f"T_{check.id[2:]} ==>|part of| T_{parent.id[2:]}" in mermaid
    assert [line.strip() for line in dot.splitlines() if "->" in line] == [
        f'"{form.id}" -> "{parent.id}" [label="part of"];',
        f'"{check.id}" -> "{parent.id}" [label="part of", penwidth=3];',
        f'"{schema.id}" -> "{form.id}" [penwidth=3];',
        f'"{form.id}" -> "{check.id}" [penwidth=3];',
    ]


def test_a_parent_that_the_filter_leaves_out_still_passes_on_only_its_outside_blockers(project, tracker):
    shown = [
        {"title": "first"},
        {"title": "top", "blocked_by": ["first", "deep"]},
        {"title": "near", "parent": "top"},
        {"title": "deep", "parent": "hidden", "blocked_by": ["near"]},
    ]
    tracker.add_many([*(task | {"tags": "x"} for task in shown), {"title": "hidden", "parent": "top"}])
    path = project.json("graph", "--tags", "x")["critical_path"]
    assert [tracker.get(task).title for task in path] == ["first", "near", "deep", "top"]


def test_what_was_found_during_a_task_is_shown_and_is_no_step_of_a_path():
    tasks = [Task("T-000001", "work"), Task("T-000002", "bug", found_in="T-000001")]
    excerpt = Excerpt({task.id: task for task in tasks}, 2, None)
    assert draw(excerpt, ids=False).lines[-1].plain == "○ bug found during ○ work"
    assert "T_000001 -.->|found| T_000002" in languages.mermaid(excerpt)
    assert '"T-000001" -> "T-000002" [label="found", style=dotted' in languages.dot(excerpt)
    assert excerpt.critical_path() == []
