"""The rules that a setting can be declared with. Each gives the value as the code uses it, or refuses it."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from ..model.errors import Code, InvalidInput, quote, suggestion

UNLIMITED = -1
MAX_NUMBER = 10**11  # as seconds from now, this is still a date
_OR_UNLIMITED = ", or -1 for no limit"

T = TypeVar("T")


class Place(NamedTuple):
    """Where a value stands, and what the reading has met so far."""

    file_of: Callable[[tuple[str, ...]], str]  # the name of the file that has these keys
    given: set[tuple[str, ...]]
    warnings: list[str]
    keys: tuple[str, ...] = ()

    def at(self, *keys: str) -> "Place":
        return self._replace(keys=(*self.keys, *keys))

    def has(self, key: str) -> bool:
        return (*self.keys, key) in self.given

    def error(self, cause: str) -> InvalidInput:
        return InvalidInput(
            Code.INVALID_SETTINGS, f"In {self.file_of(self.keys)}, {'.'.join(self.keys)} {cause}"
        )

    def warn_unknown(self, known: Collection[str]) -> None:
        unknown = f"{quote('.'.join(self.keys))} is not a setting, and is ignored."
        self.warnings.append(f"In {self.file_of(self.keys)}, {unknown}{suggestion(self.keys[-1], known, 0)}")


Rule = Callable[[object, Place], T]


def within(used: int, limit: int) -> bool:
    """Whether there is room for one more."""
    return limit == UNLIMITED or used < limit


def switch(value: object, place: Place) -> bool:
    if not isinstance(value, bool):
        raise place.error("must be true or false.")
    return value


def text(value: object, place: Place) -> str:
    if not isinstance(value, str):
        raise place.error("must be text in quotes.")
    if "\0" in value:
        raise place.error("has a NUL character. Remove it.")
    return value


def texts(value: object, place: Place) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise place.error('must be a list of texts, like ["a", "b"].')
    return tuple(text(item, place) for item in value)


def number(value: object, place: Place) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise place.error("must be a number.")
    if not abs(value) <= MAX_NUMBER:  # nan fails every comparison
        raise place.error(f"must be a finite number, of at most {MAX_NUMBER:,}.")
    return value


def whole(least: int, *, unlimited: bool = False) -> Rule[int]:
    def rule(value: object, place: Place) -> int:
        found = number(value, place)
        if (found < least or found != int(found)) and not (unlimited and found == UNLIMITED):
            raise place.error(f"must be a whole number from {least} up{_OR_UNLIMITED * unlimited}.")
        return int(found)

    return rule


def above_zero(what: str, *, unlimited: bool = False) -> Rule[float]:
    def rule(value: object, place: Place) -> float:
        if (found := number(value, place)) <= 0 and not (unlimited and found == UNLIMITED):
            raise place.error(f"must be {what} above 0{_OR_UNLIMITED * unlimited}.")
        return found

    return rule


def one_of(*words: str, advice: str = "") -> Rule[str]:
    def rule(value: object, place: Place) -> str:
        if (found := text(value, place)) not in words:
            raise place.error(f"cannot be {quote(found)}. " + (advice or f"Use {', '.join(words)}."))
        return found

    return rule


def port_numbers(value: object, place: Place) -> tuple[int, ...]:
    if not isinstance(value, list) or not all(type(item) is int and 0 < item < 65536 for item in value):
        raise place.error("must be a list of port numbers, like [5432].")
    return tuple(value)


def variable_names(value: object, place: Place) -> tuple[str, ...]:
    return ("*",) if value == "*" else texts(value, place)


def some_of(words: Collection[str]) -> Rule[tuple[str, ...]]:
    def rule(value: object, place: Place) -> tuple[str, ...]:
        found = texts(value, place)
        if unknown := [each for each in found if each not in words]:
            raise place.error(f"has {quote(unknown[0])}. It takes: {', '.join(words)}.")
        return found

    return rule


def matching(pattern: str, demand: str) -> Rule[str]:
    def rule(value: object, place: Place) -> str:
        if not re.fullmatch(pattern, found := text(value, place)):
            raise place.error(f"must {demand}.")
        return found

    return rule


def rules_of(record: type) -> dict[str, Rule[Any]]:
    """The settings among a record's fields, each with the rule in its annotation."""
    hints = record.__annotations__.items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


def table(record: type[T]) -> Rule[T]:
    def rule(value: object, place: Place) -> T:
        rules, values = rules_of(record), {}
        for key, given in _entries(value, place).items():
            if key in rules:
                place.given.add((*place.keys, key))
                values[key] = rules[key](given, place.at(key))
            else:
                place.at(key).warn_unknown(rules)
        return record(**values)

    return rule


def named_tables(each: Rule[T]) -> Rule[Mapping[str, T]]:
    """For a table whose keys are the user's own names."""
    return lambda value, place: {
        text(name, place): each(given, place.at(name)) for name, given in _entries(value, place).items()
    }


def _entries(value: object, place: Place) -> dict[str, object]:
    if not isinstance(value, dict):
        raise place.error("must be a table.")
    return value


Switch = Annotated[bool, switch]
Text = Annotated[str, text]
Texts = Annotated[tuple[str, ...], texts]
Number = Annotated[float, number]
Seconds = Annotated[float, above_zero("a number of seconds")]
