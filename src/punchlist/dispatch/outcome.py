"""Judging a run that has ended, and moving its task accordingly."""

import itertools

from ..agents.runner import AgentResult
from ..landing import submissions
from ..model import fields
from ..model.errors import CheckFailed, Code, Refused, counted
from ..model.run import Blame, Outcome, Run, RunClaim
from ..model.status import state_of, word_key
from ..tasks import actions
from ..tasks.context import ClaimTokens
from ..workers import retries, runs
from . import reviewer
from .records import RunContext, RunResult
from .workdir import Workdir

_REASON_KEPT = 6_000  # bytes
_LAST_LINES = 40
_LAST_WORDS_KEPT = 4_000  # bytes
_OF_CLAIM = {
    RunClaim.DONE: Outcome.DONE,
    RunClaim.MOVED: Outcome.MOVED,
    RunClaim.BLOCKED: Outcome.BLOCKED,
    RunClaim.FAILED: Outcome.FAILED,
    RunClaim.CANCELLED: Outcome.CANCELLED,
    RunClaim.LOST: Outcome.LOST,
}


def failed_attempt(reason: str) -> RunResult:
    """The dispatcher makes it final if the task has no retry left."""
    return RunResult(Outcome.RETRY, reason, Blame.TASK)


def machine_fault(reason: str) -> RunResult:
    return RunResult(Outcome.RETRY, reason[:1].upper() + reason[1:], Blame.MACHINE)


def of_refusal(job: RunContext, refusal: Refused) -> RunResult:
    run = runs.with_task(job.context, job.run)[0]
    if run.stopped_by:
        return _stopped(run)
    if refusal.code == Code.TASK_CHANGED:
        return RunResult(Outcome.RETRY, submissions.OUTDATED)
    if refusal.code == Code.STOPPED:
        return RunResult(Outcome.INTERRUPTED, refusal.message)
    if refusal.code == Code.NEW_COMMENTS:
        return RunResult(
            Outcome.INTERRUPTED, "A comment came during its check, so its agent goes on with that."
        )
    if refusal.code in (Code.CANNOT_WORK, Code.SETUP_FAILED, Code.GIT_FAILED):
        return machine_fault(refusal.message)
    is_lost = refusal.code in (Code.NOT_OWNER, Code.CLAIM_LOST, Code.NOT_FOUND)
    if is_lost or run.claim == RunClaim.LOST:
        return RunResult(Outcome.LOST, refusal.message)
    return failed_attempt(refusal.cause if isinstance(refusal, CheckFailed) else refusal.message)


def judge(job: RunContext, result: AgentResult, workdir: Workdir) -> RunResult:
    context, name = job.context, job.agent.name
    run, task = runs.with_task(context, job.run)
    if run.stopped_by and run.claim != RunClaim.DONE:
        return _stopped(run)
    if run.claim and (outcome := _OF_CLAIM.get(run.claim)):
        return RunResult(outcome, run.claim_reason or "", Blame.TASK if outcome == Outcome.FAILED else None)
    if run.reviews and run.finished_with is not None:
        return RunResult(Outcome.ANSWERED)
    if task and task.subtasks_left and run.claim in (RunClaim.HELD, RunClaim.RELEASED) and not run.errand:
        return RunResult(Outcome.SPLIT, f"into {counted(task.subtasks_left, 'subtask')}")
    if run.outdated and not job.stop.is_set() and result.limited is None and not result.broken:
        return RunResult(Outcome.RETRY, submissions.OUTDATED)
    if run.claim == RunClaim.HELD and run.finished_with is not None:
        return workdir.finish(job, run.finished_with)
    if job.stop.is_set():
        return RunResult(Outcome.INTERRUPTED)
    if result.broken:
        return RunResult(Outcome.AGENT_STOPPED, result.broken, Blame.AGENT)
    if result.limited is not None:
        return RunResult(Outcome.LIMITED, result.failure or "", Blame.AGENT)
    if run.reviews:
        return reviewer.without_verdict(job, result)
    # A script whose last line is `done` exits with the refusal. Its work is then for the gates to judge.
    if result.failure and (job.agent.is_model or not workdir.is_left_as_refused(job)):
        # What a tester printed may be its tests, and any run can read this.
        return failed_attempt(result.failure.partition("\n")[0] if run.is_tester else result.failure)
    if run.errand:
        return RunResult(Outcome.ANSWERED, result.answer)
    if run.claim == RunClaim.RELEASED:
        return failed_attempt(f"{name} gave the task back without finishing it.")
    next_stage = job.candidate.route.next if job.candidate.route else ""
    if next_stage and state_of(next_stage) != "done":
        if word_key(next_stage) == word_key(job.candidate.task.status):  # which would go on for good
            reason = f"Its route hands it to {next_stage}, where it is already. Give that route a status."
            actions.block(context, run.task, reason)
            return RunResult(Outcome.BLOCKED, reason)
        actions.edit(context, run.task, {"status": next_stage})
        return RunResult(Outcome.MOVED, next_stage)
    if job.agent.is_model:
        said = f"\nIt said: {result.answer}" if result.answer else ""
        failed = f"\nIts last call failed: {result.failed_call}" if result.failed_call else ""
        return failed_attempt(f"{name} ended without moving the task through a tool.{failed}{said}")
    return workdir.finish(job, _last_words(result.answer))


def record(job: RunContext, run: Run, run_result: RunResult, result: AgentResult) -> tuple[Run, RunResult]:
    """End the run in the store. Gives its result with the submission as it was stored."""
    if run_result.submission:
        # A gate may send the work back at once, which no run may do to a task that is in the queue.
        as_dispatcher = job.context._replace(tokens=ClaimTokens({}, {}))
        if stored := submissions.submit(as_dispatcher, run, run_result.submission):
            return run._replace(outcome=Outcome.SUBMITTED), run_result._replace(submission=stored)
        run_result = RunResult(Outcome.LOST, "Someone else ended its claim.")
    reason = None if run_result.outcome == Outcome.ANSWERED else _shortened(run_result.reason)
    run = run._replace(outcome=run_result.outcome, reason=reason, blame=run_result.blame)
    answer = (
        fields.tail(result.answer, fields.MAX_TEXT // 2)
        if run.errand and not (run.reviews or result.failure)
        else ""
    )
    note = answer and f"{run.agent}: {answer}"
    return retries.end(job.context, run, note, check=run_result.check, stalled=result.stalled), run_result


def _stopped(run: Run) -> RunResult:
    return RunResult(Outcome.STOPPED, f"{run.stopped_by} stopped it.")


def _last_words(output: str) -> str:
    """The end of what a command printed, which stands for its note. A repeated line counts once."""
    lines = [line for line, _ in itertools.groupby(filter(None, map(str.rstrip, output.splitlines())))]
    return fields.tail("\n".join(lines[-_LAST_LINES:]), _LAST_WORDS_KEPT)


def _shortened(reason: str) -> str:
    """The start says what failed, and the end of a program's output why."""
    if len(reason) >= _REASON_KEPT:
        reason = f"{reason[:500]}\n{fields.tail(reason, _REASON_KEPT)}"
    return fields.tail(reason, 2 * _REASON_KEPT)
