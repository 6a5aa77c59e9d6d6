"""What a person judges a task's work by, in the order in which they should read it."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from .. import git
from ..git import history
from ..git.history import PLAIN_MODES, Change, File
from ..git.repository import Repository
from ..landing import diffs
from ..landing.file_kinds import FileKinds
from ..model.acceptance import AcceptanceTests
from ..model.comment import Comment
from ..model.diff import Diff, FileDiff
from ..model.run import Run
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..tasks.context import Context
from ..tasks.transactions import reads
from ..tasks.unit_of_work import UnitOfWork


class Rejected(NamedTuple):
    """The earlier work to which this is the answer."""

    work: Submission
    comments: list[Comment]  # on its lines


class Review(NamedTuple):
    task: Task
    work: Submission | None  # the latest
    comments: list[Comment]  # on its lines
    rejected: Rejected | None
    tester: AcceptanceTests | None  # unless they land with the work
    handed_over: list[Run]  # the last run of each other agent that failed at the task before
    can_revert: bool

    @property
    def can_compare(self) -> bool:
        """Whether the work replaces the rejected. If that had landed, the work's own diff is all that is new."""
        return bool(self.rejected and self.rejected.work.state == SubmissionState.REJECTED)


class Kind(IntEnum):
    """In the order of reading."""

    SOURCE = 0
    TEST = 1
    GENERATED = 2


class ReviewedFile(NamedTuple):
    kind: Kind
    diff: FileDiff
    unnoticed: dict[str, range]  # the lines of each function whose emptying no test noticed


@reads
def of_task(uow: UnitOfWork, reference: str) -> Review:
    task = uow.get(reference)
    offered = uow.submissions.of_task(task.id)
    work = offered[-1] if offered else None
    mended = (each for each in uow.submissions.of_task(task.found_in or "") if each.follow_up == task.id)
    rejected = next(reversed([*mended, *(each for each in offered[:-1] if each.rejection)]), None)
    on_lines, began = (
        [each for each in uow.comments.of_task(task.id) if each.path],
        work.created_at if work else "",
    )
    tester = (
        uow.acceptance.get(task.id)
        if not (uow.caller.is_run or (work and work.has_acceptance_tests))
        else None
    )
    earlier = (run for run in uow.runs.of_task(task.id) if run.role == "worker" and not run.errand)
    return Review(
        task,
        work,
        [each for each in on_lines if each.at >= began],
        rejected
        and Rejected(rejected, [each for each in on_lines if rejected.created_at <= each.at < began]),
        tester if tester and tester.files else None,
        list({run.agent: run for run in earlier if work and run.agent != work.agent and run.reason}.values()),
        any(each.is_on_branch for each in offered),
    )


def since_rejection(context: Context, review: Review) -> Diff:
    """What has changed since the rejected work, less what others have landed meanwhile."""
    assert review.work and review.rejected
    old, new, repository = review.rejected.work, review.work, Repository(context.project, ())
    others = {each.new.path: each.new for each in history.changes_between(repository.top, old.base, new.base)}

    def on_new_base(change: Change) -> File:
        theirs = others.get(change.new.path)
        if not (theirs and {theirs.mode, change.new.mode} <= set(PLAIN_MODES)):
            return change.new
        _, merged = git.merge_blobs(
            repository.top, theirs.blob, change.old.blob, change.new.blob, "--union", "--diff3"
        )
        return repository.with_text(change.new, merged.decode(errors="surrogateescape"))

    files = [on_new_base(each) for each in history.changes_between(repository.top, old.base, old.head)]
    return diffs.between(repository.root, repository.variant(new.base, new.base, files), new.head)


def files_of(context: Context, diff: Diff, work: Submission | None) -> list[ReviewedFile]:
    repository = Repository(context.project, ())
    kinds = FileKinds(repository.prefix, context.project.settings.review)
    marked = set(_marked_as_generated(repository, [each.path for each in diff.files]))
    unexercised = work.shown_evidence.unexercised if work else ()

    def kind_of(path: str) -> Kind:
        is_generated = path in marked or kinds.is_generated(path)
        return Kind.GENERATED if is_generated else Kind.TEST if kinds.is_among_tests(path) else Kind.SOURCE

    found = (
        ReviewedFile(kind_of(each.path), each, _lines_of(unexercised, repository, diff.head, each.path))
        for each in diff.files
    )
    return sorted(found, key=lambda each: each.kind)


def _marked_as_generated(repository: Repository, paths: Sequence[str]) -> Iterator[str]:
    """By the person's own attributes. The work's could fold its source away."""
    given = "".join(f"{path}\0" for path in paths)
    words = iter(
        git.run(repository.top, "check-attr", "-z", "--stdin", "linguist-generated", given=given).split("\0")
    )
    return (path for path, _, value in zip(words, words, words, strict=False) if value in ("set", "true"))


def _lines_of(functions: Sequence[str], repository: Repository, commit: str, path: str) -> dict[str, range]:
    names = [each.removesuffix(f" in {path}") for each in functions if each.endswith(f" in {path}")]
    if not names:
        return {}
    from ..landing.evidence import languages  # the parser is slow to load
    from ..landing.evidence.source import Source

    language, [blob] = languages.of(path), git.read_blobs(repository.top, [f"{commit}:{path}"])
    found = Source(language, blob.decode("utf-8-sig", "replace")).functions if language else []
    return {each.name: each.lines for each in found if each.name in names}
