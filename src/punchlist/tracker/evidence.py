"""Getting the proofs that a transaction needs without holding the store while a check runs.

A transaction that meets a check or a proof to look up notes it as owed and is rolled back. What is
owed is settled outside, and the transaction runs again, so every rule is tested after the check.
"""

from typing import TYPE_CHECKING, NamedTuple

from ..host.project import Project
from ..model.errors import Refused
from ..model.task import Proof, Task

if TYPE_CHECKING:
    from threading import Event


class Question(NamedTuple):
    task_id: str
    offered: Proof | None
    check: str | None


class Owed(Exception):
    """Rolls back a transaction whose evidence is not all there."""


class Evidence:
    def __init__(self, project: Project, stop: "Event | None" = None) -> None:
        self.project = project
        self._stop = stop
        self.answers: dict[Question, Proof | Refused] = {}
        self.owed: dict[Question, Task] = {}
        self.failed: list[tuple[Task, Proof]] = []

    def proof_for(self, task: Task, offered: Proof | None, check: str | None) -> Proof:
        """The proof with the verdict that it has earned, or a stand-in while that is owed."""
        offered = offered and Proof(offered.kind, offered.value)  # no caller chooses a verdict
        question = Question(task.id, offered, check)
        answer = self.answers.get(question)
        if isinstance(answer, Refused):
            raise answer
        if not answer and (check or (offered and offered.kind in ("commit", "file"))):
            self.owed[question] = task
        return answer or offered or Proof("text", "marked as done")

    def settle(self) -> None:
        """Answer what is owed, up to the first refusal."""
        from . import proofs

        owed, self.owed = self.owed, {}
        checks = proofs.Checks(self.project, [q.check for q in owed if q.check], self._stop)
        for question, task in owed.items():
            try:
                proof = question.offered and proofs.look_up(self.project, question.offered)
                if question.check:
                    ran = checks.run(question.check, task)
                    if ran.verdict != "checked":
                        self.failed.append((task, ran))
                        raise proofs.failure(task, ran, self.project)
                    proof = ran._replace(kind=proof.kind, value=proof.value) if proof else ran
            except Refused as refusal:
                self.answers[question] = refusal
                return
            assert proof
            self.answers[question] = proof
