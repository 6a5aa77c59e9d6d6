"""Getting the proofs that a transaction needs without holding the store while a check runs.

A transaction that meets a check or a proof to look up records it as pending and is rolled back. What is
pending runs outside, and then the transaction runs again, so every rule is tested after the check.
"""

from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from ..config.project import Project
from ..model.errors import Refused
from ..model.proof import Proof
from ..model.task import Task

if TYPE_CHECKING:
    from .checks import Site


class ProofRequest(NamedTuple):
    task_id: str
    offered: Proof | None
    check: str | None


class ChecksPending(Exception):
    """Rolls back a transaction that needs a check which has not run yet."""


class CheckResults:
    def __init__(
        self,
        project: Project,
        cancel: Event | None = None,
        on_check: Callable[[str], None] | None = None,
        site: "Site | None" = None,
        reruns: int = 0,
    ) -> None:
        self.project = project
        self._cancel = cancel
        self._on_check = on_check
        self._site = site
        self._reruns = reruns
        self._landings: dict[tuple[str, str], bool | None] = {}
        self.results: dict[ProofRequest, Proof | Refused] = {}
        self.pending: dict[ProofRequest, Task] = {}
        self.failed: list[tuple[Task, Proof]] = []

    def proof_for(self, task: Task, offered: Proof | None, check: str | None) -> Proof:
        """The proof with the verdict that it has earned, or a stand-in while that is pending."""
        offered = offered and Proof(offered.kind, offered.value)  # no caller chooses a verdict
        request = ProofRequest(task.id, offered, check)
        answer = self.results.get(request)
        if isinstance(answer, Refused):
            raise answer
        if not answer and (check or (offered and offered.kind in ("commit", "file"))):
            self.pending[request] = task
        return answer or offered or Proof("text", "marked as done")

    def stopped_landing(self, branch: str, tip: str) -> bool:
        """Whether the branch was kept from moving to this tip. That takes git, so it is pending at first."""
        return self._landings.setdefault((branch, tip), None) is not False

    @property
    def is_pending(self) -> bool:
        return bool(self.pending) or None in self._landings.values()

    def run_pending(self) -> None:
        """Run the pending checks and look-ups, up to the first refusal."""
        from . import checks, proofs

        for (branch, tip), stopped in self._landings.items():
            if stopped is None:
                self._landings[branch, tip] = proofs.stop_landing(self.project, branch, tip)
        pending, self.pending = self.pending, {}
        runner = checks.Checks(self.project, self._cancel, site=self._site, reruns=self._reruns)
        for request, task in pending.items():
            try:
                proof = request.offered and proofs.look_up(
                    self.project, request.offered, self._site and self._site.clone
                )
                if request.check:
                    if self._on_check:
                        self._on_check(request.check)
                    ran = runner.run(request.check, task)
                    if ran.verdict != "checked":
                        self.failed.append((task, ran))
                        raise checks.failure(task, ran, self.project)
                    proof = ran._replace(kind=proof.kind, value=proof.value) if proof else ran
            except Refused as refusal:
                self.results[request] = refusal
                return
            assert proof
            self.results[request] = proof
