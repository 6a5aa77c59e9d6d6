"""The tracker, held against a model simple enough to be checked by eye."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from punchlist import Refused
from support.project import titles

TITLES = st.sampled_from("abcde")
ACTORS = st.sampled_from(["ann", "bob"])


class Model:
    def __init__(self):
        self.tasks = {}  # in order of age

    def unblocked(self, title):
        return all(self.tasks[blocker]["state"] == "done" for blocker in self.tasks[title]["after"])

    def ready(self):
        found = [
            title for title, task in self.tasks.items() if task["state"] == "open" and self.unblocked(title)
        ]
        return sorted(found, key=lambda title: self.tasks[title]["priority"])

    def reaches(self, start, goal):
        return start == goal or any(self.reaches(blocker, goal) for blocker in self.tasks[start]["after"])

    def dependents(self, title):
        return [task for task in self.tasks.values() if title in task["after"]]

    def may_move(self, title, actor, *states):
        task = self.tasks.get(title)
        return bool(task) and task["state"] in states and task["owner"] in (None, actor)


class Machine(RuleBasedStateMachine):
    def __init__(self, project):
        super().__init__()
        self.project = project
        self.model = Model()
        self.interfaces = {name: project.tracker(name) for name in ("ann", "bob")}

    def teardown(self):
        self.project.__exit__()

    def agree(self, allowed, action, *arguments, **options):
        try:
            action(*arguments, **options)
        except Refused as refusal:
            assert not allowed, refusal
        else:
            assert allowed
        return allowed

    @initialize()
    def begin(self):
        self.add("a", 1, set())
        self.add("b", 0, {"a"})

    @rule(title=TITLES, priority=st.integers(0, 2), after=st.sets(TITLES, max_size=2))
    def add(self, title, priority, after):
        draft = {"title": title, "priority": priority, "blocked_by": sorted(after)}
        tasks = self.model.tasks
        if title not in tasks and self.agree(after <= tasks.keys(), self.interfaces["ann"].add_many, [draft]):
            tasks[title] = {"state": "open", "owner": None, "priority": priority, "after": set(after)}

    @rule(actor=ACTORS)
    def claim(self, actor):
        ready = self.model.ready()
        idle = all(task["owner"] != actor for task in self.model.tasks.values())
        if self.agree(idle or not ready, self.interfaces[actor].claim) and ready:
            self.model.tasks[ready[0]].update(state="active", owner=actor)

    @rule(actor=ACTORS, title=TITLES)
    def complete(self, actor, title):
        allowed = self.model.may_move(title, actor, "open", "active", "blocked") and self.model.unblocked(
            title
        )
        if self.agree(allowed, self.interfaces[actor].complete, title):
            self.model.tasks[title].update(state="done", owner=None)

    @rule(actor=ACTORS, title=TITLES)
    def release(self, actor, title):
        if self.agree(self.model.may_move(title, actor, "active"), self.interfaces[actor].release, title):
            self.model.tasks[title].update(state="open", owner=None)

    @rule(actor=ACTORS, title=TITLES, state=st.sampled_from(["open", "blocked", "cancelled"]))
    def move(self, actor, title, state):
        built_on = any(task["state"] in ("active", "done") for task in self.model.dependents(title))
        allowed = self.model.may_move(title, actor, "open", "active", "blocked", "done", "cancelled")
        if self.agree(allowed and not built_on, self.interfaces[actor].edit, title, status=state):
            self.model.tasks[title].update(state=state, owner=None)

    @rule(actor=ACTORS, title=TITLES, blocker=TITLES)
    def link(self, actor, title, blocker):
        model = self.model
        allowed = (
            model.may_move(title, actor, "open", "active", "blocked")
            and blocker in model.tasks
            and not model.reaches(blocker, title)
            and (model.tasks[title]["state"] != "active" or model.tasks[blocker]["state"] == "done")
        )
        if self.agree(allowed, self.interfaces[actor].edit, title, add_blocked_by=[blocker]):
            model.tasks[title]["after"].add(blocker)

    @rule(actor=ACTORS, title=TITLES)
    def delete(self, actor, title):
        free = self.model.may_move(title, actor, "open", "active", "blocked", "done", "cancelled")
        if self.agree(free and not self.model.dependents(title), self.interfaces[actor].delete, title):
            del self.model.tasks[title]

    @invariant()
    def both_agree(self):
        interface = self.interfaces["bob"]
        tasks = interface.list()
        names = {task.id: task.title for task in tasks}
        assert {
            t.title: {
                "state": t.state,
                "owner": t.owner,
                "priority": t.priority,
                "after": {names[b] for b in t.blocked_by},
            }
            for t in tasks
        } == self.model.tasks
        assert titles(interface.list("ready")) == self.model.ready()


def test_the_tracker_agrees_with_the_model(new_project, tmp_path):
    run_state_machine_as_test(
        lambda: Machine(new_project(Path(tempfile.mkdtemp(dir=tmp_path)))),
        settings=settings(max_examples=30, stateful_step_count=40),
    )
