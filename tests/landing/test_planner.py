"""The merge queue's policy, on a simulated branch with an injected clock."""

import math
import random

import pytest

from punchlist.config.schema import Queue
from punchlist.landing import planner
from punchlist.landing.planner import Entry, Facts, Stacked
from punchlist.model import faults
from punchlist.model.check_run import CheckRun, is_fault_of_work

PASSED, FAILED, NOT_STARTED = CheckRun(), CheckRun(failure="failed"), CheckRun(failure="gone", exit_code=127)


class World:
    """A commit is the tuple of the submissions that it has. Jobs end in the order that `chance` picks."""

    def __init__(self, count, *, bad=(), seed=0, red_until=None, **settings):
        self.chance = random.Random(seed)
        self.settings = Queue(**settings)
        self.queued = [Entry(number, "tests") for number in range(1, count + 1)]
        self.bad, self.flaky, self.red_until = set(bad), set(), red_until
        self.state, self.now, self.tip = planner.State(), 0.0, ()
        self.jobs, self.paused, self.red, self.to_examine = [], {}, {}, []
        self.checked, self.passed, self.sent_back, self.withdrawn = [], set(), [], set()

    def facts(self):
        is_moving = any(not isinstance(job, planner.Check) for job in self.jobs)
        return Facts(
            list(self.queued),
            self.to_examine,
            [entry.id for entry in self.to_examine],
            self.settings,
            self.red,
            self.paused,
            is_moving=is_moving,
        )

    def plan(self):
        self.state, actions = planner.plan(self.state, self.facts(), self.now)
        stopped = {action.run for action in actions if isinstance(action, planner.StopChecking)}
        self.jobs = [job for job in self.jobs if not (isinstance(job, planner.Check) and job.run in stopped)]
        self.jobs += [action for action in actions if not isinstance(action, planner.StopChecking)]
        assert sum(isinstance(job, planner.Check) for job in self.jobs) <= self.settings.lanes
        return actions

    def run(self, disturb=lambda: None):
        for _ in range(5_000):
            disturb()
            self.plan()
            if not self.jobs:
                return self
            self.finish(self.jobs.pop(self.chance.randrange(len(self.jobs))))
        pytest.fail("the queue never came to rest")

    def result_on(self, commit):
        if self.flaky.intersection(commit):
            self.flaky.difference_update(commit)
            return FAILED
        is_red = self.red_until and not self.red_until.issubset(commit)
        return FAILED if is_red or self.bad.intersection(commit) else PASSED

    def finish(self, job):
        match job:
            case planner.Stack(entries, room, onto, _):
                top, stacked = self.tip if onto is None else onto, []
                for entry in entries[:room]:
                    stacked.append(Stacked(entry, top, top := (*top, entry.id)))
                self.state = planner.with_batch(self.state, job, stacked)
            case planner.Check(run, batch):
                self.checked.append(batch.top)
                if not (result := self.result_on(batch.top)).failure:
                    self.passed.add((batch.top, batch.stacked[0].entry.commands))
                self.state = planner.with_result(self.state, run, result)
            case planner.Land(batch):
                self.land(batch)
            case planner.Blame(stacked, result, is_certain):
                without = self.result_on(stacked.parent)
                if is_certain or is_fault_of_work(result, without, shared=True):
                    self.sent_back.append(stacked.entry.id)
                    self.remove({stacked.entry.id})
                else:
                    self.red = {"tests": len(self.checked)}

    def land(self, batch):
        """As the store and git do, it refuses work that has left the queue, and a branch that has moved."""
        entries = [each.entry for each in batch.stacked]
        if batch.parent != self.tip or any(entry not in self.queued for entry in entries):
            self.state = planner.abandoned(self.state)
            return
        assert (batch.top, entries[0].commands) in self.passed, "it landed unchecked"
        assert not self.withdrawn.intersection(entry.id for entry in entries), (
            "it landed after it was withdrawn"
        )
        self.tip, self.red = batch.top, {}
        self.remove({entry.id for entry in entries})
        self.state = planner.after_landing(self.state, batch)

    def remove(self, ids):
        self.queued = [entry for entry in self.queued if entry.id not in ids]


def test_good_work_lands_in_full_batches():
    world = World(40).run()
    assert ([len(commit) for commit in world.checked], world.tip) == ([16, 32, 40], tuple(range(1, 41)))


def test_one_bad_change_is_found_by_halving():
    world = World(16, bad=[11]).run()
    assert (world.sent_back, len(world.tip), len(world.checked)) == ([11], 15, 7)


def test_a_flaky_failure_blames_nobody():
    world = World(1)
    world.flaky = {1}
    assert (world.run().tip, world.sent_back) == ((1,), [])


def test_a_check_that_is_not_shared_runs_for_each_submission():
    world = World(0)
    world.queued = [Entry(number, "tests", shared=False) for number in (1, 2, 3)]
    assert world.run().checked == [(1,), (1, 2), (1, 2, 3)]


def test_on_a_red_base_all_is_tried_together_then_each_alone_and_nobody_is_blamed():
    world = World(3, red_until={9})
    world.red = {"tests": 1}
    assert (world.run().checked, world.sent_back) == ([(1, 2, 3), (1,), (2,), (3,)], [])
    assert planner.runnable(world.state, world.facts(), math.inf) == []
    world.queued.append(Entry(9, "tests"))
    assert world.run().tip == (1, 2, 3, 9)


def test_a_fault_of_the_machine_holds_work_back_until_its_pause_ends():
    world = World(2)
    world.paused = {faults.of_check("tests"): 8.0}
    assert world.run().checked == []
    world.now = 8.0
    assert world.run().tip == (1, 2)


def test_the_gates_go_first_until_a_batch_is_full_or_has_waited_long():
    world = World(3)
    world.to_examine = [Entry(99, "tests")]
    assert world.run().tip == ()
    world.now = planner.FILL_WAIT
    assert world.run().tip == (1, 2, 3)
    world.queued = [Entry(number, "tests") for number in range(10, 26)]
    assert len(world.run().tip) == 19


def test_gates_start_for_one_more_submission_than_there_are_lanes():
    due = [Entry(number, "tests") for number in range(9)]
    _, actions = planner.plan(planner.State(), Facts([], due, [0, 50], Queue(lanes=3)), 0)
    assert actions == [planner.StopExamining(50), planner.Examine(1), planner.Examine(2)]


@pytest.mark.parametrize(
    ("with_work", "without", "shared", "blamed"),
    [
        (FAILED, PASSED, True, True),
        (FAILED, FAILED, True, False),
        (FAILED, FAILED, False, True),
        (NOT_STARTED, NOT_STARTED, False, False),
        (NOT_STARTED, PASSED, True, True),
        (FAILED, NOT_STARTED, True, True),
    ],
)
def test_work_is_blamed_only_for_what_does_not_happen_without_it(with_work, without, shared, blamed):
    assert is_fault_of_work(with_work, without, shared=shared) == blamed


@pytest.mark.parametrize("seed", range(4))
def test_nothing_lands_unchecked_twice_or_after_it_was_withdrawn(seed):
    for case in range(100):
        chance = random.Random(f"{seed} {case}")
        count = chance.randint(1, 40)
        bad = {number for number in range(1, count + 1) if chance.random() < 0.1}
        world = World(count, bad=bad, seed=case, lanes=chance.randint(1, 4), batch=chance.randint(1, 16))
        arriving, world.queued = world.queued, []

        def disturb(world=world, chance=chance, arriving=arriving):
            world.now += chance.random()
            for _ in range(min(len(arriving), chance.randint(0 if world.jobs else 1, 4))):
                commands = world.queued[0].commands if world.queued else None
                world.queued.append(arriving.pop(0)._replace(commands=commands))
            roll = chance.random()
            if roll < 0.05 and world.queued:
                world.withdrawn.add(gone := chance.choice(world.queued).id)
                world.remove({gone})
            elif roll < 0.07:
                world.queued = [entry._replace(commands=world.now) for entry in world.queued]
            elif roll < 0.09:
                world.state = planner.abandoned(world.state)  # the machine failed
            elif roll < 0.10:
                world.state, world.jobs = planner.State(), []  # the worker was killed

        while arriving or world.queued:
            world.run(disturb)
        assert len(set(world.tip)) == len(world.tip), "it landed twice"
        assert set(world.tip) == set(range(1, count + 1)) - bad - world.withdrawn
        assert set(world.sent_back) <= bad
