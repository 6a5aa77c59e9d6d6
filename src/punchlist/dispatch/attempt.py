"""One run from its start to its record, in a thread of its own."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ..agents.runner import AgentResult, Runner
from ..model import faults
from ..model.errors import Refused, StoreError
from ..model.run import Blame, Outcome, Run
from ..system import retry
from . import outcome
from .agent_run import AgentRun
from .records import RunContext, RunResult
from .run_socket import Answer
from .workdir import Workdir
from .worker import Worker

T = TypeVar("T")


class Ended(NamedTuple):
    run: Run
    run_result: RunResult
    result: AgentResult
    began: float
    error: Exception | None = None  # that kept the run from being recorded


def make(
    worker: Worker, workdir: Workdir, job: RunContext, runner: Runner, instruction: str, answer: Answer
) -> Ended:
    began, result = worker.faults.clock(), AgentResult()

    def stored(step: Callable[[], T]) -> T:
        """Wait out a store that is down, so that finished work need not be done again."""

        def pause(_: StoreError, tries: int) -> float | None:
            worker.store_failed_at = worker.faults.clock()
            return faults.pause_after(tries) if worker.faults.endless or tries < faults.TRIES else None

        return retry.retrying(step, StoreError, pause, job.stop)

    def work() -> RunResult:
        nonlocal result
        try:
            with workdir.entered(job) as placed:
                result = workdir.explained(placed, AgentRun(placed, runner, instruction).run(answer))
                return stored(lambda: outcome.judge(placed, result, workdir))
        except Refused as refusal:
            caught = refusal
            return stored(lambda: outcome.of_refusal(job, caught))
        except (StoreError, OSError) as error:
            return outcome.machine_fault(str(error))

    try:
        judged = work()
        if (judged.outcome, judged.blame) == (Outcome.RETRY, Blame.TASK) and worker.store_failed_at > began:
            judged = judged._replace(blame=Blame.MACHINE)  # since the agent's own calls failed too
        run = job.run._replace(**job.control.progress._asdict())
        return Ended(*stored(lambda: outcome.record(job, run, judged, result)), result, began)
    except (Refused, StoreError, OSError) as error:
        return Ended(job.run, RunResult(Outcome.INTERRUPTED), result, began, error)
