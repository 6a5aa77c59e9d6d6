"""The proof that a task is done."""

from typing import Any, Literal, NamedTuple

Verdict = Literal["checked", "found", "attested", "decayed"]
PROOF_KINDS = ("commit", "file", "test", "review", "text")

NOT_STARTED = (126, 127)  # a shell's exit codes for a command that it cannot run


class Proof(NamedTuple):
    """What shows that a task is done. The fields after the verdict describe a check that was run."""

    kind: str
    value: str
    verdict: Verdict = "attested"
    check: str | None = None
    exit_code: int | None = None
    commit: str | None = None
    output: str | None = None
    dirty: bool | None = None  # the checkout had changes that were not committed
    flaky: bool | None = None  # it passed only when it was run again
    level: str | None = None  # of the evidence, for work that has landed

    @property
    def standing(self) -> str:
        """Like: checked, proven"""
        return self.verdict + self._level

    @property
    def _level(self) -> str:
        words = {"unknown": "evidence unknown", "no_code": "no code"}.get(self.level or "", self.level)
        return f", {words}" if words and self.verdict == "checked" else ""

    @property
    def summary(self) -> str:
        by = f" by {self.check}" if self.check and self.check != self.value else ""
        return f"{self.kind}: {self.value} ({self.verdict}{by}{self._level})"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}
