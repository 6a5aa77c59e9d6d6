"""Making a submission of saved work: its flags, where it goes first, and whether it was rejected before."""

from collections.abc import Sequence

from ..git.repository import Repository
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from .landing_site import LandingSite


def flagged(site: LandingSite, draft: Submission, task: Task) -> Submission:
    """Only work that changes tests, or that someone is to review, is checked alone."""
    flags = site.flagger.flags(draft, task)
    is_checked_alone = site.review.asks_anyone(flags) or site.flagger.changes_tests(draft, task)
    return draft._replace(
        flags=flags, state=SubmissionState.CHECKING if is_checked_alone else SubmissionState.QUEUED
    )


def repeated(repository: Repository, draft: Submission, rejected: Sequence[Submission]) -> Submission | None:
    """The rejected submission that this one offers again. Rejected work that has landed is offered again by no change."""
    for earlier in reversed(rejected):
        if earlier.state == SubmissionState.LANDED:
            is_same = not draft.files
        else:
            is_same = (
                earlier.files == draft.files
                and repository.has(earlier.head)
                and _changes(repository, earlier) == _changes(repository, draft)
            )
        if is_same:
            return earlier
    return None


def _changes(repository: Repository, submission: Submission) -> list[str]:
    """Its patch, less what depends on the commit that it stands on. `git patch-id` would ignore spaces too."""
    options = ("-r", "--patch", "--binary", "--unified=1", "--no-renames")
    patch = repository.git("diff-tree", *options, submission.base or f"{submission.head}^", submission.head)
    return [line for line in patch.split("\n") if not line.startswith(("index ", "@@ "))]
