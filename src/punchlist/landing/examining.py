"""Taking a submission through the gates: first those that read its diff, then those that run its check."""

from threading import Event

from ..model.evidence import Evidence, Level
from ..model.submission import Effect, Finding, Submission, SubmissionState, sending_back
from ..model.task import Task
from ..tasks.context import Context
from . import gates, submissions
from .base import Base, send_back
from .gates.work import Trial, Work
from .landing_branch import LandingBranch
from .stacking import Stacker
from .submissions import QueueEntry


def with_findings(branch: LandingBranch, draft: Submission, task: Task) -> Submission:
    """A new submission. It goes straight to the queue unless a gate needs a run, or someone is to review it."""
    work = Work(branch.context, branch.repository, draft, task)
    evidence = draft.evidence if work.classified_changes.has_code else Evidence(Level.NO_CODE)
    findings = tuple(finding for gate in gates.READING for finding in gate.find(work))
    work.submission = draft = draft._replace(findings=findings, evidence=evidence)
    if sending_back(draft.findings):
        return draft._replace(state=SubmissionState.CHECKING)
    is_alone = submissions.is_for_review(draft, work.settings.review) or any(
        g.applies(work) for g in gates.RUNNING
    )
    return draft._replace(state=SubmissionState.CHECKING if is_alone else SubmissionState.QUEUED)


def examine(context: Context, branch: LandingBranch, base: Base, entry: QueueEntry, cancel: Event) -> None:
    """Run the gates on the work as it would land on the tip. Nobody is asked to review work that fails its check."""
    branch.refresh()
    parent, task = branch.tip(), entry.task
    with branch.folders.borrowed("merge") as folder:
        commit = Stacker(branch, folder, context, signs=False).stack(entry, parent, on_tip=True)
    if not commit:
        return
    work = Work(branch.context, branch.repository, entry.submission, task)
    trial = Trial(branch, entry.check, task, parent, commit, cancel, base.known_good(entry.check, parent), [])
    found: list[Finding] = []
    for gate in gates.RUNNING:
        if not sending_back(found) and gate.applies(work):
            found += gate.find(work, trial)
            earlier = (
                each for each in entry.submission.findings if each.flag not in {new.flag for new in found}
            )
            work.submission = work.submission._replace(findings=(*found, *earlier))
    submission = work.submission
    is_for_review = submissions.is_for_review(submission, work.settings.review)
    if entry.check and (found or is_for_review) and not any(each.effect == Effect.FAIL for each in found):
        ran = trial.whole_run()
        if ran.failure and (blame := base.blame(ran, entry, parent, cancel)):
            send_back(context, entry, ran, blame)
            return
        if ran.could_not_start:
            return  # a fault of the machine, so it is tried again after a pause
        if ran.tests and not work.gives_outcomes:
            examine(
                context,
                branch,
                base,
                entry._replace(submission=entry.submission._replace(has_outcomes=True)),
                cancel,
            )
            return
        # On a red base it goes on, since it may pass together with other work. The queue sees to that.
        submission = submission._replace(
            output=f"As without this work, the {ran.report}" if ran.failure else ran.output
        )
    submissions.record_gates(context, submission, branch.worker)
