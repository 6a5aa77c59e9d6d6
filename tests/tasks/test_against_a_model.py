"""The tracker, held against a model simple enough to be checked by eye.

For each call the model gives the codes of the rules that it breaks. The tracker must refuse it with one of
them, or accept it if there are none. After every step both must have the same tasks and plans.
"""

import tempfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from punchlist import Refused
from support.internals import set_clock
from support.project import Project, titles

LEASE, INTERVAL = 60, 120  # minutes
ACTORS = st.sampled_from(["ann", "bob"])
TITLES = st.sampled_from("abcd")
PLANS = st.sampled_from("pq")
MINUTES = st.sampled_from([LEASE, LEASE - 1, LEASE // 2, INTERVAL])
TASKS = st.integers(0, 7)  # see `Machine.pick`


def broken(**rules):
    return {code for code, is_broken in rules.items() if is_broken}


@dataclass(eq=False)
class Task:
    title: str
    plan: str | None
    priority: int
    after: set[str]
    position: int
    repeats: bool = False
    parent: str | None = None
    state: str = "open"
    owner: str | None = None
    lease_until: int | None = None
    due: int = 0
    had_left: int = 0  # its unfinished subtasks after the last step

    @property
    def finished(self):
        return self.state in ("done", "cancelled")


@dataclass
class Model:
    now: int = 0  # minutes
    tasks: dict[str, Task] = field(default_factory=dict)
    deleted: dict[str, Task] = field(default_factory=dict)
    plans: dict[str, str] = field(default_factory=dict)
    tokens: set[tuple[str, str]] = field(default_factory=set)  # who took which task and did not give it up

    def stale(self, task):
        return task.state == "active" and task.lease_until <= self.now

    def live(self, task):
        return task.state == "active" and not self.stale(task)

    def above(self, task):
        parent = self.tasks.get(task.parent)
        return [parent, *self.above(parent)] if parent else []

    def children(self, task):
        return [other for other in self.tasks.values() if self.tasks.get(other.parent) is task]

    def below(self, task):
        return [each for child in self.children(task) for each in (child, *self.below(child))]

    def left(self, task):
        return sum(not child.finished for child in self.children(task))

    def blockers(self, task):
        """Less its own descendants."""
        named = [self.tasks[key] for key in task.after if key in self.tasks]
        return [blocker for blocker in named if task not in self.above(blocker)]

    def waits(self, task):
        return any(blocker.state != "done" for blocker in self.blockers(task))

    def held(self, task):
        return any(each.state in ("blocked", "cancelled") or self.waits(each) for each in self.above(task))

    def must_wait(self, task):
        return self.waits(task) or self.held(task) or self.left(task)

    def ready(self, task):
        is_due = all(each.due <= self.now for each in (task, *self.above(task)))
        return task.state == "open" and is_due and not self.must_wait(task)

    def in_turn(self, wanted):
        found = [key for key, task in self.tasks.items() if wanted(task)]
        return sorted(found, key=lambda key: (self.tasks[key].priority, self.tasks[key].position))

    def takeable(self):
        return self.in_turn(lambda task: self.ready(task) or (self.stale(task) and not self.must_wait(task)))

    def has_cycle_with(self, key, task):
        """Whether some task would wait for itself if this one stood under the key."""
        trial = Model(tasks=self.tasks | {key: task})
        if key == task.parent or (task.parent in self.tasks and self.tasks.get(key) in self.above(task)):
            return True

        def returns(path):
            last = path[-1]
            blockers = [blocker for each in (last, *trial.above(last)) for blocker in trial.blockers(each)]
            return any(each in path or returns([*path, each]) for each in {*blockers, *trial.children(last)})

        return any(returns([each]) for each in trial.tasks.values())

    def built_on(self, task):
        waiting = [other for other in self.tasks.values() if task in self.blockers(other)]
        started = any(each.state in ("active", "done") for one in waiting for each in (one, *self.below(one)))
        return task.state == "done" and started

    def against_more_work(self, task):
        """The rules that an unfinished subtask breaks by reopening the done tasks above it."""
        reopened = list(takewhile(lambda each: each.state == "done", self.above(task)))
        return broken(
            dependent_started=any(map(self.built_on, reopened)),
            plan_closed=any(self.closed(each.plan) for each in reopened),
        )

    def repeats_title(self, task, but=None):
        others = (other for other in self.tasks.values() if other is not but)
        return (task.title, task.plan, task.parent) in [(t.title, t.plan, t.parent) for t in others]

    def finish(self, task):
        task.state = "done"
        if task.repeats:
            task.state, task.due = "open", self.now + INTERVAL

    def settle(self):
        """Reopen the parents that have more unfinished subtasks than before, then finish those with none left."""
        deepest_first = sorted(self.tasks.values(), key=lambda task: -len(self.above(task)))
        for task in deepest_first:
            if task.state == "done" and self.left(task) > task.had_left:
                task.state = "open"
        for task in deepest_first:
            has_done = any(child.state == "done" for child in self.children(task))
            if (
                task.had_left
                and not self.left(task)
                and has_done
                and task.state == "open"
                and not self.waits(task)
            ):
                self.finish(task)
            task.had_left = self.left(task)

    def dependents(self, key):
        return [task for task in self.tasks.values() if key in task.after]

    def closed(self, plan):
        return self.plans.get(plan, "open") != "open"

    def next_position(self):
        return max((task.position for task in self.tasks.values()), default=0) + 1

    def against_new(self, task, key="new", restored=False):
        """The rules that a task breaks by joining the others, whether it is added or restored."""
        return (set() if task.finished else self.against_more_work(task)) | broken(
            dependency_cycle=self.has_cycle_with(key, task),
            plan_closed=self.closed(task.plan) and not (restored and task.finished),
            duplicate_title=self.repeats_title(task),
            unknown_dependency=not {*task.after, task.parent} <= {*self.tasks, None},
            repeating_blocker=(task.parent and task.repeats)
            or any(self.tasks[key].repeats for key in task.after if key in self.tasks),
            blocked=task.state == "done" and (self.waits(task) or self.held(task)),
        )

    def against_mover(self, actor, key):
        task = self.tasks[key]
        foreign = task.owner != actor
        return broken(
            not_owner=foreign and self.live(task),
            claim_lost=foreign and (actor, key) in self.tokens and not task.finished,
        )

    def wrote(self, actor):
        """A write that neither starts nor ends a claim renews its actor's leases."""
        for task in self.tasks.values():
            if task.owner == actor:
                task.lease_until = self.now + LEASE

    def move(self, actor, key, state):
        task = self.tasks[key]
        if task.state == "active":
            self.tokens.discard((actor, key))
        elif task.state != state:
            self.wrote(actor)
        task.state, task.owner, task.lease_until = state, None, None


class Machine(RuleBasedStateMachine):
    def __init__(self, project, owns_clock):
        super().__init__()
        self.project = project
        self.owns_clock = owns_clock
        self.model = Model()
        self.ids = []
        self.refusal = None
        self.trackers = {name: project.tracker(name) for name in ("ann", "bob")}
        if owns_clock:
            for tracker in self.trackers.values():
                set_clock(tracker, self.clock)

    def teardown(self):
        self.project.__exit__()

    def clock(self, ahead=0):
        now = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=self.model.now + ahead)
        return now.strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def pick(self, number, among=None):
        """The id of one of the tasks that exist, counted in the order in which they were added."""
        ids = [key for key in self.ids if key in (among or self.model.tasks)]
        return ids[number % len(ids)]

    def agree(self, codes, call, *arguments, **options):
        """Make the call, which must be refused for one of the codes if there are any. True if it was accepted."""
        try:
            self.result, self.refusal = call(*arguments, **options), None
        except Refused as refusal:
            self.refusal = refusal.code
            assert refusal.code in codes, refusal
        else:
            assert not codes
        return not codes

    def has_tasks(self):
        return bool(self.model.tasks)

    @initialize(
        plan=st.none() | PLANS,
        finished=st.integers(0, 2),
        deleted=st.booleans(),
        minutes=MINUTES,
        subtasks=st.lists(TASKS, max_size=4),
    )
    def begin(self, plan, finished, deleted, minutes, subtasks=()):
        """Start some way in, since random steps seldom get there: b waits for a, and bob holds a task."""
        self.add("ann", "a", 1, None, [], False)
        self.add("ann", "b", 0, plan, [0], False)
        self.add("ann", "c", 1, None, [], True)
        for task in range(finished):
            self.complete("ann", task)
        if deleted:
            self.delete("ann", 1)
        for title, parent in zip("abcd", subtasks, strict=False):
            self.add_subtask("ann", title, parent, [])
        self.claim("bob")
        if self.owns_clock:
            self.wait(minutes)

    @rule(
        actor=ACTORS,
        title=TITLES,
        priority=st.integers(0, 2),
        plan=st.none() | PLANS,
        after=st.lists(TASKS, max_size=2),
        repeats=st.booleans(),
        under=st.none() | TASKS,
    )
    def add(self, actor, title, priority, plan, after, repeats, under=None):
        model = self.model
        parent = None if under is None else self.pick(under, among=self.ids)
        blockers = {self.pick(number, among=self.ids) for number in after if self.ids}
        task = Task(title, plan, priority, blockers, model.next_position(), repeats, parent)
        if parent in model.tasks:
            task.plan = plan or model.tasks[parent].plan
        draft = {"title": title, "priority": priority, "plan": plan, "blocked_by": sorted(blockers)}
        draft["parent"] = parent
        draft["every"] = f"{INTERVAL}m" if repeats else None
        codes = model.against_new(task)
        if "duplicate_title" in codes:
            assert not self.trackers[actor].add_many([draft]).created
        elif self.agree(codes, self.trackers[actor].add_many, [draft]):
            self.ids.append(self.result.created[0].id)
            model.tasks[self.ids[-1]] = task
            if plan:
                model.plans[plan] = "open"
            model.wrote(actor)
            model.settle()

    @rule(actor=ACTORS, title=TITLES, under=TASKS, after=st.lists(TASKS, max_size=1))
    def add_subtask(self, actor, title, under, after):
        self.add(actor, title, 1, None, after, False, under)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS, under=st.none() | TASKS)
    def change_parent(self, actor, number, under):
        model, key = self.model, self.pick(number)
        task, parent = model.tasks[key], None if under is None else self.pick(under)
        moved, codes, joining = replace(task, parent=parent), model.against_mover(actor, key), []
        if parent != task.parent:
            if parent and not task.plan and (plan := model.tasks[parent].plan):
                # It joins its parent's plan, with the subtasks that it reaches through tasks that have none.
                moved.plan, joining = plan, [task]
                for each in joining:
                    joining += [child for child in model.children(each) if not child.plan]
            codes |= (set() if task.finished else model.against_more_work(moved)) | broken(
                dependency_cycle=model.has_cycle_with(key, moved),
                repeating_blocker=parent and task.repeats,
                plan_closed=joining and model.closed(moved.plan),
                duplicate_title=model.repeats_title(moved)
                or any(model.repeats_title(replace(each, plan=moved.plan)) for each in joining[1:]),
            )
        if self.agree(codes, self.trackers[actor].edit, key, parent=parent) and parent != task.parent:
            task.parent = parent
            for each in joining:
                each.plan = moved.plan
            model.wrote(actor)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS, minutes=st.none() | MINUTES)
    def defer(self, actor, number, minutes):
        model, key = self.model, self.pick(number)
        self.trackers[actor].edit(key, not_before=minutes and self.clock(minutes))
        if (due := model.now + minutes if minutes else 0) != model.tasks[key].due:
            model.tasks[key].due = due
            model.wrote(actor)

    @rule(actor=ACTORS)
    def claim(self, actor):
        model = self.model
        key = next(iter(model.takeable()), None)
        busy = any(task.owner == actor and model.live(task) for task in model.tasks.values())
        if self.agree(broken(actor_busy=key and busy), self.trackers[actor].claim, lease=f"{LEASE}m") and key:
            model.tasks[key] = replace(
                model.tasks[key], state="active", owner=actor, lease_until=model.now + LEASE
            )
            model.tokens.add((actor, key))

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS)
    def complete(self, actor, number):
        model, key = self.model, self.pick(number)
        task = model.tasks[key]
        codes = model.against_mover(actor, key) | broken(
            already_done=task.state == "done",
            not_ready=task.state == "cancelled",
            blocked=model.waits(task) or model.left(task) or (task.state != "active" and model.held(task)),
        )
        if self.agree(codes, self.trackers[actor].complete, key, "text:it works"):
            model.move(actor, key, "done")
            model.finish(task)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS)
    def release(self, actor, number):
        model, key = self.model, self.pick(number)
        codes = model.against_mover(actor, key) | broken(not_claimed=model.tasks[key].state != "active")
        if self.agree(codes, self.trackers[actor].release, key):
            model.move(actor, key, "open")

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS, state=st.sampled_from(["open", "blocked", "cancelled"]))
    def move(self, actor, number, state):
        model, key = self.model, self.pick(number)
        task = model.tasks[key]
        codes = model.against_mover(actor, key) | broken(
            dependent_started=model.built_on(task),
            plan_closed=model.closed(task.plan) and task.finished and state != task.state,
        )
        if task.finished and state != "cancelled":
            codes |= model.against_more_work(task)
        if self.agree(codes, self.trackers[actor].edit, key, status="pending" if state == "open" else state):
            model.move(actor, key, state)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS, other=TASKS)
    def link(self, actor, number, other):
        model, key, blocker = self.model, self.pick(number), self.pick(other)
        task = model.tasks[key]
        linked = replace(task, after=task.after | {blocker})
        waits = Model(tasks=model.tasks | {key: linked}).waits(linked)
        codes = model.against_mover(actor, key) | broken(
            terminal_task=task.finished,
            self_dependency=blocker == key,
            dependency_cycle=model.has_cycle_with(key, linked),
            repeating_blocker=model.tasks[blocker].repeats,
            blocked=task.state == "active" and blocker not in task.after and waits,
        )
        accepted = self.agree(codes, self.trackers[actor].edit, key, add_blocked_by=[blocker])
        if accepted and blocker not in task.after:
            task.after.add(blocker)
            model.wrote(actor)

    @precondition(lambda self: any(task.parent for task in self.model.tasks.values()))
    @rule(actor=ACTORS, number=TASKS, height=st.integers(0, 1))
    def link_to_descendant(self, actor, number, height):
        model = self.model
        key = self.pick(number, among=[key for key, task in model.tasks.items() if task.parent])
        tasks, above = [model.tasks[i] for i in self.ids if i in model.tasks], model.above(model.tasks[key])
        self.link(actor, tasks.index(above[height % len(above)]), tasks.index(model.tasks[key]))

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS)
    def make_repeating(self, actor, number):
        model, key = self.model, self.pick(number)
        codes = broken(repeating_blocker=model.dependents(key) or model.tasks[key].parent)
        accepted = self.agree(codes, self.trackers[actor].edit, key, every=f"{INTERVAL}m")
        if accepted and not model.tasks[key].repeats:
            model.tasks[key].repeats = True
            model.wrote(actor)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS)
    def delete(self, actor, number):
        model, key = self.model, self.pick(number)
        task = model.tasks[key]
        codes = broken(
            not_owner=task.owner != actor and model.live(task),
            has_dependents=set(model.dependents(key)) - set(model.above(task)) or model.children(task),
        )
        if self.agree(codes, self.trackers[actor].delete, key):
            for ancestor in model.above(task):
                ancestor.after.discard(key)
            state = "open" if task.state == "active" else task.state
            model.deleted[key] = replace(model.tasks.pop(key), state=state, owner=None, lease_until=None)
            model.wrote(actor)

    @precondition(lambda self: self.model.deleted)
    @rule(actor=ACTORS, number=TASKS)
    def restore(self, actor, number):
        model, key = self.model, self.pick(number, among=self.model.deleted)
        task = model.deleted[key]
        if self.agree(model.against_new(task, key, restored=True), self.trackers[actor].restore, key):
            if any(other.position == task.position for other in model.tasks.values()):
                task.position = model.next_position()
            model.tasks[key] = model.deleted.pop(key)
            model.wrote(actor)

    @rule(actor=ACTORS, plan=PLANS)
    def create_plan(self, actor, plan):
        if self.agree(
            broken(duplicate_plan=plan in self.model.plans), self.trackers[actor].create_plan, plan
        ):
            self.model.plans[plan] = "open"
            self.model.wrote(actor)

    @rule(actor=ACTORS, plan=PLANS, status=st.sampled_from(["closed", "archived"]))
    def end_plan(self, actor, plan, status):
        model, tracker = self.model, self.trackers[actor]
        codes = broken(
            not_found=plan not in model.plans,
            plan_closed=(model.plans.get(plan), status) == ("archived", "closed"),
            plan_unfinished=any(task.plan == plan and not task.finished for task in model.tasks.values()),
        )
        call = tracker.close_plan if status == "closed" else tracker.archive_plan
        if self.agree(codes, call, plan) and model.plans[plan] != status:
            model.plans[plan] = status
            model.wrote(actor)

    @precondition(lambda self: self.owns_clock)
    @rule(minutes=MINUTES)
    def wait(self, minutes):
        self.model.now += minutes

    @invariant()
    def both_agree(self):
        model, tracker = self.model, self.trackers["bob"]
        model.settle()
        assert {t.id: (t.parent, t.subtasks, t.subtasks_left) for t in tracker.list()} == {
            key: (t.parent, len(model.children(t)), model.left(t)) for key, t in model.tasks.items()
        }
        assert {
            t.id: (t.title, t.plan, t.priority, set(t.blocked_by), bool(t.every), t.state, t.owner, t.stale)
            for t in tracker.list()
        } == {
            key: (t.title, t.plan, t.priority, t.after, t.repeats, t.state, t.owner, model.stale(t))
            for key, t in model.tasks.items()
        }
        assert [task.id for task in tracker.list("ready")] == model.in_turn(model.ready)
        assert [task.id for task in [tracker.next()] if task] == model.takeable()[:1]
        assert {plan.name: plan.status for plan in tracker.plans("all")} == model.plans


@pytest.fixture
def new_machine(new_project, tmp_path):
    # PostgreSQL goes by its server's clock, so there no lease ends and no task comes due.
    return lambda: Machine(
        new_project(Path(tempfile.mkdtemp(dir=tmp_path))), owns_clock=new_project is Project
    )


def test_the_tracker_agrees_with_the_model(new_machine):
    run_state_machine_as_test(new_machine, settings=settings(max_examples=30, stateful_step_count=40))


# Random steps may miss a rule that takes several to reach. Each of these follows the deletion of b, which
# was done, in the plan p, after a.
MEANWHILE = {
    None: lambda machine: machine.end_plan("ann", "p", "closed"),
    "repeating_blocker": lambda machine: machine.make_repeating("ann", 0),
    "duplicate_title": lambda machine: machine.add("ann", "b", 0, "p", [], False),
    "unknown_dependency": lambda machine: machine.delete("ann", 0),
    "blocked": lambda machine: machine.move("ann", 0, "open"),
}


@pytest.mark.parametrize("code", MEANWHILE)
def test_a_restored_task_obeys_the_rules_of_a_new_one(new_machine, code):
    machine = new_machine()
    with machine.project:
        machine.begin(plan="p", finished=2, deleted=True, minutes=0)
        MEANWHILE[code](machine)
        machine.restore("ann", -1)
        assert machine.refusal == code
        machine.both_agree()


def test_a_blocker_is_inherited_only_while_it_is_no_descendant(new_machine):
    machine = new_machine()
    with machine.project:
        machine.add("ann", "a", 1, None, [], False)
        for title, parent in (("b", 0), ("c", 1), ("d", 0)):
            machine.add_subtask("ann", title, parent, [])
        machine.link("ann", 0, 2)
        for parent, ready in ((None, ["c"]), (1, ["c", "d"])):
            machine.change_parent("ann", 2, parent)
            assert titles(machine.trackers["ann"].list("ready")) == ready
            machine.both_agree()


@pytest.fixture
def clocked(tmp_path):
    """A machine on SQLite, in which bob has just claimed the repeating task c."""
    with Project(tmp_path) as project:
        machine = Machine(project, owns_clock=True)
        machine.begin(plan=None, finished=2, deleted=False, minutes=0)
        yield machine


def test_a_write_renews_a_lease_and_a_claim_is_lost_only_once_that_ends(clocked):
    clocked.wait(LEASE - 1)
    clocked.create_plan("bob", "p")
    clocked.wait(LEASE - 1)
    clocked.release("ann", 2)
    assert clocked.refusal == "not_owner"
    clocked.wait(1)
    clocked.claim("ann")
    clocked.release("ann", 2)
    clocked.complete("bob", 2)
    assert clocked.refusal == "claim_lost"
    clocked.both_agree()


def test_setting_the_status_that_a_task_has_writes_nothing(tracker):
    tracker.add("a")
    tracker.edit("a", status="pending")
    assert [event.action for event in tracker.history()] == ["added"]


def test_a_repeating_task_comes_due_its_interval_after_it_was_completed(clocked):
    clocked.wait(LEASE)
    clocked.complete("bob", 2)
    for minutes, ready in ((INTERVAL - 1, []), (1, ["c"])):
        clocked.wait(minutes)
        assert titles(clocked.trackers["ann"].list("ready")) == ready
        clocked.both_agree()
