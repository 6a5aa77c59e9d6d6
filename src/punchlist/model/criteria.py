"""A task's criteria, which are the items of its acceptance text, and what its agent says of each."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from .errors import counted, invalid, quote

_ITEM = r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?"


class Criterion(NamedTuple):
    number: int  # counts from 1
    text: str
    state: Literal["shown", "unverified", "unmet"] = "unverified"
    test: str = ""  # that the agent named. It is `shown` once that has run and passed
    why: str = ""  # the agent's words, if it is unmet

    @property
    def summary(self) -> str:
        named = f"unverified: {self.test} did not run and pass" if self.test else "unverified"
        standing = {"shown": f"shown by {self.test}", "unmet": f"not met: {self.why}"}.get(self.state, named)
        return f"{self.number}. {self.text} ({standing})"

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"test": self.test or None, "why": self.why or None}


def items(acceptance: str) -> list[str]:
    """Those of a list, each with what is indented under it. Where there is no list, each line is one."""
    lines = [line for line in acceptance.splitlines() if line.strip()]
    depths = [len(line) - len(line.lstrip()) for line in lines if re.match(_ITEM, line)]
    if not depths:
        return [" ".join(line.split()) for line in lines]
    found: list[str] = []
    for line in lines:
        mark, depth = re.match(_ITEM, line), len(line) - len(line.lstrip())
        if mark and depth <= depths[0]:
            found.append(line[mark.end() :])
        elif found and (depth > depths[0] or line[:1].islower()):
            found[-1] += f" {line}"
        elif not line.rstrip().endswith(":") and not line.startswith("#"):  # which only introduce the list
            found.append(line)
    return [" ".join(each.split()) for each in found]


def claims(given: Iterable[str], acceptance: str) -> dict[int, str]:
    """From entries like "1: test_resize". Without acceptance text, the task as a whole is the one criterion."""
    found, count = dict[int, str](), len(items(acceptance)) or 1
    for entry in given:
        if not (match := re.fullmatch(r"(?s)\s*#?(\d{1,4})\s*[:.)]\s*(\S.*)", entry)):
            raise invalid(
                f'{quote(entry)} must be a criterion\'s number and your words, like "1: test_resize".'
            )
        if not 1 <= int(match[1]) <= count:
            raise invalid(
                f"There is no criterion {match[1]}. The task has {counted(count, 'criterion', 'criteria')}."
            )
        found[int(match[1])] = " ".join(match[2].split())[:2000]
    return found


def stated(
    acceptance: str, title: str, met: Mapping[int, str], unmet: Mapping[int, str]
) -> tuple[Criterion, ...]:
    texts = items(acceptance) or ([title] if met or unmet else [])
    return tuple(
        Criterion(number, text, "unmet", why=unmet[number])
        if number in unmet
        else Criterion(number, text, test=met.get(number, ""))
        for number, text in enumerate(texts, 1)
    )
