from punchlist.interfaces.text.tree import branches, tree_lines
from punchlist.model.task import Task


def test_a_tree_shows_progress_and_what_each_task_waits_for():
    tasks = [
        Task("A", "Sign-in", subtasks=2, subtasks_done=1, subtasks_left=1),
        Task("B", "Form", "done", parent="A"),
        Task("C", "Two\nlines", parent="A", blocked_by=("B",)),
        Task("D", "Field", "done", parent="B"),
        Task("E", "Alone", parent="elsewhere"),
    ]
    assert tree_lines(tasks) == [
        "A Sign-in (1 of 2) [pending]",
        "├ B Form [done]",
        "│ └ D Field [done]",
        "└ C Two lines [pending] after B",
        "E Alone [pending]",
    ]


def test_a_parent_takes_the_place_of_its_most_urgent_subtask():
    parents = {"urgent": "middle", "other": None, "later": "top", "top": None, "middle": "top"}
    assert list(branches(parents)) == ["top", "middle", "urgent", "later", "other"]
