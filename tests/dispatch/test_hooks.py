"""Hooks get events as data, and cannot harm a dispatch."""

import json

from support.agents import agent, folder

TITLE = "$(touch pwned) `touch pwned`; \"quoted\" 'é'"


def test_each_hook_gets_its_events_as_data(project, tracker):
    heard = folder(project)
    hooks = "".join(
        f"{name} = '''cat >> '{heard}/{name}'; printf %s \"$PUNCHLIST_TITLE\" > '{heard}/{name}.title' '''\n"
        for name in ("needs_you", "landed", "finished")
    )
    work = "punchlist('block', task, 'Which port?') if title == 'asks' else Path('made').touch()"
    project.configure(f"{agent(project, 'w', work)}[hooks]\n{hooks}")
    tracker.add_many([{"title": TITLE}, {"title": "asks"}, {"title": "old"}])
    tracker.block("old", "Known before")
    project.commit()
    project.run("dispatch", "--agent", "w", "--worktrees")

    need, landed, finished = (
        json.loads((heard / name).read_text()) for name in ("needs_you", "landed", "finished")
    )
    assert (need["event"], need["kind"], need["title"], need["text"]) == (
        "needs_you",
        "question",
        "asks",
        "Which port?",
    )
    assert (landed["title"], landed["commit"]) == (TITLE, project.git("rev-parse", "punchlist/landed"))
    assert (heard / "landed.title").read_text() == TITLE
    assert ([entry["title"] for entry in finished["done"]], len(finished["needs_you"])) == ([TITLE], 2)
    assert not list(project.root.parent.rglob("pwned"))


def test_a_hook_that_fails_or_hangs_is_only_a_warning(project, tracker):
    hooks = '[hooks]\nlanded = "sleep 600"\nfinished = "echo no network; exit 3"\ntimeout = 2'
    project.configure(agent(project, "w", "Path(title).touch()") + hooks)
    tracker.add_many({"title": title} for title in "abc")
    project.commit()
    warnings = project.run("dispatch", "--agent", "w", "--worktrees").stderr
    assert len(tracker.list("completed")) == 3
    assert "'landed' timed out" in warnings
    assert "'finished' exited with 3. no network" in warnings


def test_a_misspelt_hook_is_named(project, tracker):
    project.configure(agent(project, "w") + '[hooks]\nlandd = "true"')
    tracker.add("a")
    assert "Did you mean 'landed'" in project.run("dispatch", "--agent", "w").stderr
