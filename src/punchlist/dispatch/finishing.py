"""An agent says that it has finished in its clone. It hears in that same call if its work is not proven."""

import os
import tempfile
from threading import Event
from typing import NamedTuple

from .. import git
from ..execution.executor import Access, Program
from ..execution.folders import Folder
from ..landing.gates import Work, untested
from ..landing.landing_branch import LandingBranch
from ..model import criteria
from ..model.errors import Code, Refused
from ..model.evidence import Account, Evidence
from ..model.submission import Flag, Submission, SubmissionState
from .records import RunContext

# The clone's own git settings are the agent's, so its git reads the files, inside the sandbox.
_PATCH = (
    'cd "$(git rev-parse --show-toplevel)" && export GIT_INDEX_FILE="$1/index" && git read-tree "$2" && git add --all'
    ' && git diff-index --cached --binary --patch "$2" -- ":(exclude,glob)**/__pycache__/**" > "$1/patch"'
)
_LARGEST_PATCH = 50_000_000  # bytes


class _Tried(NamedTuple):
    tree: str
    no_test: str
    evidence: Evidence


class Finishing:
    def __init__(self, job: RunContext, branch: LandingBranch, folder: Folder) -> None:
        self._job, self._branch, self._folder = job, branch, folder
        self._account = Account()
        self._tried: _Tried | None = None
        self._was_told = self._has_answered = False

    def hear(self, account: Account, cancel: Event) -> None:
        """Take the agent's account. The first time that its work is untested, that is refused."""
        self._account, self._has_answered = (
            self._account.followed_by(account),
            self._was_told,
        )
        if self._was_told or not (work := self._work_so_far(cancel)):
            return
        evidence = untested.prove(work, self._branch.checker, cancel)
        self._tried = _Tried(self._tree(work.submission.head), self._account.no_test, evidence)
        if evidence.is_untested and not work.was_flagged(Flag.UNTESTED):
            self._was_told = True
            raise Refused(
                Code.UNTESTED,
                f"The task is not done yet. {untested.advice(evidence, work)} Then finish again.",
            )

    def is_left_as_refused(self) -> bool:
        """Whether the agent has neither answered the refusal nor changed anything since."""
        if not (self._was_told and self._tried and self._folder.assignment) or self._has_answered:
            return False
        head = self._snapshot(self._folder.assignment.base, self._job.control.cancel)
        return head is not None and self._tree(head) == self._tried.tree

    def added_to(self, offer: Submission, earlier: Submission | None) -> Submission:
        """What was said of earlier work that went back stands, until the agent says otherwise.

        So does what was found, if neither the work nor the reason has changed since.
        """
        task, account = self._job.task, self._account
        before = earlier if earlier and earlier.state == SubmissionState.RETURNED else offer
        same = [
            each
            for each in before.criteria
            if each.text in criteria.items(task.acceptance)[each.number - 1 : each.number]
        ]
        said = [
            {each.number: text for each in same if (text := getattr(each, name))} for name in ("test", "why")
        ]
        no_test, met, unmet, _ = Account(before.no_test, said[0], said[1]).followed_by(account)
        is_same = self._tried and self._tried[:2] == (self._tree(offer.head), no_test)
        return offer._replace(
            no_test=no_test,
            dispute=account.dispute,
            criteria=criteria.stated(task.acceptance, task.title, met, unmet),
            has_heard=self._has_answered,
            evidence=self._tried.evidence if self._tried and is_same else None,
        )

    def _work_so_far(self, cancel: Event) -> Work | None:
        """None if there is nothing to prove, or it cannot be read now. The gates then see to it."""
        job, assignment = self._job, self._folder.assignment
        assert assignment
        draft = Submission(
            0,
            job.task.id,
            job.run.id,
            job.agent.name,
            self._branch.name,
            assignment.base,
            assignment.base,
            no_test=self._account.no_test,
        )
        work = Work(self._branch.context, self._branch.repository, draft, job.task)
        if (
            work.acceptance_tests
            or not work.gives_outcomes
            or not (head := self._snapshot(assignment.base, cancel))
        ):
            return None
        work.submission = draft._replace(head=head)
        return work if work.classified_changes.has_code else None

    def _snapshot(self, base: str, cancel: Event) -> str | None:
        repository, executor = self._branch.repository, self._folder.executor()
        with (
            tempfile.TemporaryDirectory(prefix="punchlist-") as theirs,
            tempfile.TemporaryDirectory(prefix="punchlist-") as ours,
        ):
            folder, shell = os.path.realpath(theirs), executor.find("sh")
            program = Program(
                [shell or "", "-c", _PATCH, "sh", folder, base],
                timeout=120,
                access=Access(folders=[folder], sees_dependencies=False),
            )
            patch, index = os.path.join(folder, "patch"), {"GIT_INDEX_FILE": os.path.join(ours, "index")}
            if not shell or executor.run(program, lambda _: None, cancel) != 0:
                return None
            if os.path.islink(patch) or not os.path.isfile(patch) or os.path.getsize(patch) > _LARGEST_PATCH:
                return None
            git.run(repository.top, "read-tree", base, env=index)
            if git.attempt(
                repository.top, "apply", "--cached", "--whitespace=nowarn", patch, env=index
            ).returncode:
                return None
            return repository.commit(git.run(repository.top, "write-tree", env=index), "A trial", base)

    def _tree(self, commit: str) -> str:
        return self._branch.repository.git("rev-parse", f"{commit}^{{tree}}")
