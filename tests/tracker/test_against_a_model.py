"""The tracker, held against a model simple enough to be checked by eye.

For each call the model gives the codes of the rules that it breaks. The tracker must refuse it with one of
them, or accept it if there are none. After every step both must have the same tasks and plans.
"""

import tempfile
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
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


@dataclass
class Task:
    title: str
    plan: str | None
    priority: int
    after: set[str]
    position: int
    repeats: bool = False
    state: str = "open"
    owner: str | None = None
    lease_until: int | None = None
    due: int = 0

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

    def waits(self, task):
        return any(self.tasks[key].state != "done" for key in task.after if key in self.tasks)

    def ready(self, task):
        return task.state == "open" and not self.waits(task) and task.due <= self.now

    def in_turn(self, wanted):
        found = [key for key, task in self.tasks.items() if wanted(task)]
        return sorted(found, key=lambda key: (self.tasks[key].priority, self.tasks[key].position))

    def takeable(self):
        return self.in_turn(lambda task: self.ready(task) or self.stale(task))

    def reaches(self, start, goal):
        return start == goal or any(self.reaches(blocker, goal) for blocker in self.tasks[start].after)

    def dependents(self, key):
        return [task for task in self.tasks.values() if key in task.after]

    def closed(self, plan):
        return self.plans.get(plan, "open") != "open"

    def next_position(self):
        return max((task.position for task in self.tasks.values()), default=0) + 1

    def against_new(self, task, restored=False):
        """The rules that a task breaks by joining the others, whether it is added or restored."""
        return broken(
            plan_closed=self.closed(task.plan) and not (restored and task.finished),
            duplicate_title=any((t.title, t.plan) == (task.title, task.plan) for t in self.tasks.values()),
            unknown_dependency=not task.after <= self.tasks.keys(),
            repeating_blocker=any(self.tasks[key].repeats for key in task.after if key in self.tasks),
            blocked=task.state == "done" and self.waits(task),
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

    def clock(self):
        now = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=self.model.now)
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

    @initialize(plan=st.none() | PLANS, finished=st.integers(0, 2), deleted=st.booleans(), minutes=MINUTES)
    def begin(self, plan, finished, deleted, minutes):
        """Start some way in, since random steps seldom get there: b waits for a, and bob holds a task."""
        self.add("ann", "a", 1, None, [], False)
        self.add("ann", "b", 0, plan, [0], False)
        self.add("ann", "c", 1, None, [], True)
        for task in range(finished):
            self.complete("ann", task)
        if deleted:
            self.delete("ann", 1)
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
    )
    def add(self, actor, title, priority, plan, after, repeats):
        model = self.model
        blockers = {self.pick(number, among=self.ids) for number in after if self.ids}
        task = Task(title, plan, priority, blockers, model.next_position(), repeats)
        draft = {"title": title, "priority": priority, "plan": plan, "blocked_by": sorted(blockers)}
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
            already_done=task.state == "done", not_ready=task.state == "cancelled", blocked=model.waits(task)
        )
        if self.agree(codes, self.trackers[actor].complete, key, "text:it works"):
            model.move(actor, key, "done")
            if task.repeats:
                task.state, task.due = "open", model.now + INTERVAL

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
            dependent_started=any(other.state in ("active", "done") for other in model.dependents(key)),
            plan_closed=model.closed(task.plan) and state != task.state,
        )
        if self.agree(codes, self.trackers[actor].edit, key, status="pending" if state == "open" else state):
            model.move(actor, key, state)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS, other=TASKS)
    def link(self, actor, number, other):
        model, key, blocker = self.model, self.pick(number), self.pick(other)
        task = model.tasks[key]
        codes = model.against_mover(actor, key) | broken(
            terminal_task=task.finished,
            self_dependency=blocker == key,
            dependency_cycle=model.reaches(blocker, key),
            repeating_blocker=model.tasks[blocker].repeats,
            blocked=task.state == "active" and model.tasks[blocker].state != "done",
        )
        accepted = self.agree(codes, self.trackers[actor].edit, key, add_blocked_by=[blocker])
        if accepted and blocker not in task.after:
            task.after.add(blocker)
            model.wrote(actor)

    @precondition(has_tasks)
    @rule(actor=ACTORS, number=TASKS)
    def make_repeating(self, actor, number):
        model, key = self.model, self.pick(number)
        codes = broken(repeating_blocker=model.dependents(key))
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
            not_owner=task.owner != actor and model.live(task), has_dependents=model.dependents(key)
        )
        if self.agree(codes, self.trackers[actor].delete, key):
            state = "open" if task.state == "active" else task.state
            model.deleted[key] = replace(model.tasks.pop(key), state=state, owner=None, lease_until=None)
            model.wrote(actor)

    @precondition(lambda self: self.model.deleted)
    @rule(actor=ACTORS, number=TASKS)
    def restore(self, actor, number):
        model, key = self.model, self.pick(number, among=self.model.deleted)
        task = model.deleted[key]
        if self.agree(model.against_new(task, restored=True), self.trackers[actor].restore, key):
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


def test_a_repeating_task_comes_due_its_interval_after_it_was_completed(clocked):
    clocked.wait(LEASE)
    clocked.complete("bob", 2)
    for minutes, ready in ((INTERVAL - 1, []), (1, ["c"])):
        clocked.wait(minutes)
        assert titles(clocked.trackers["ann"].list("ready")) == ready
        clocked.both_agree()
