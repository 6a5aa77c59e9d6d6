"""What the tests show of a piece of work."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from .errors import some


class Level(StrEnum):
    """From the least proven up."""

    UNPROVEN = "unproven"  # it changes source, and no test shows that
    UNKNOWN = "unknown"  # the check gives no outcomes of tests
    NO_CODE = "no_code"  # it changes only tests, prose, comments or data
    PROVEN = "proven"


class Account(NamedTuple):
    """What an agent says of its work as it finishes."""

    no_test: str = ""  # why no test can show it
    met: Mapping[int, str] = {}  # the test for each criterion, by its number
    unmet: Mapping[int, str] = {}  # why not
    dispute: str = ""  # why the tester's tests are wrong

    def followed_by(self, later: "Account") -> "Account":
        """What was said stands, until the agent says otherwise of that same thing."""
        return Account(
            later.no_test or self.no_test,
            {number: test for number, test in {**self.met, **later.met}.items() if number not in later.unmet},
            {number: why for number, why in self.unmet.items() if number not in later.met}
            | dict(later.unmet),
            later.dispute or self.dispute,
        )


class Evidence(NamedTuple):
    level: Level = Level.UNKNOWN
    tests: tuple[str, ...] = ()  # those that prove it
    unexercised: tuple[str, ...] = ()  # changed functions whose emptying no test noticed
    reason: str = ""  # the agent's or the person's, why no test can show it
    cause: str = ""  # a sentence: why it is not proven
    is_untested: bool = False  # it is unproven, and no reason excuses that

    @property
    def sentence(self) -> str:
        if self.level == Level.NO_CODE:
            return "No code: it changes only tests, prose, comments or data."
        if self.level == Level.UNKNOWN:
            return (
                f"Evidence unknown: {self.cause or 'no run of a check has given the outcomes of its tests.'}"
            )
        if self.level == Level.UNPROVEN:
            return f"Unproven: {self.cause}" + (
                f" The reason given: {self.reason.rstrip('.')}." if self.reason else ""
            )
        names = some([test.partition("::")[2] or test for test in self.tests], 3)
        unnoticed = f" No test notices if {some(self.unexercised)} is emptied." if self.unexercised else ""
        return (
            f"Proven by {names}, which {'fail' if self.tests[1:] else 'fails'} without this work.{unnoticed}"
        )

    @property
    def detail(self) -> str:
        """The sentence, for a screen that shows the level beside it."""
        rest = self.sentence if self.level == Level.PROVEN else self.sentence.partition(": ")[2]
        starts_with_a_name = not rest.startswith(("it ", "its ", "the ", "no ", "with "))
        return rest if starts_with_a_name else rest[0].upper() + rest[1:]

    def to_json(self) -> dict[str, Any]:
        return {
            "level": self.level,
            "tests": list(self.tests),
            "unexercised": list(self.unexercised),
            "reason": self.reason or self.cause or None,
            "text": self.sentence,
        }


def typed_evidence(values: list[Any]) -> Evidence:
    found = Evidence(*values)
    return found._replace(
        level=Level(found.level), tests=tuple(found.tests), unexercised=tuple(found.unexercised)
    )
