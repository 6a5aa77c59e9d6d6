from hypothesis import given
from hypothesis import strategies as st

from punchlist.model.task import Task
from punchlist.present.graph.drawing import draw, fitted
from punchlist.tracker.graphs import Excerpt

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
