"""Moments and durations.

A moment is UTC text of fixed width, so it sorts, prints and stores as it is.
"""

import re
from datetime import UTC, datetime, timedelta

from .errors import InvalidInput, invalid, quote

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)\s*"
_LONGEST = 100 * 365 * 86_400


def moment(when: datetime) -> str:
    return when.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def later(start: str, seconds: float) -> str:
    return moment(datetime.fromisoformat(start) + timedelta(seconds=seconds))


def duration(value: str | float) -> float:
    """The seconds in `90`, `30m` or `1h30m`."""
    text = str(value).strip().lower()
    if text.replace(".", "", 1).isdecimal():
        seconds = float(text)
    elif re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(n) * _SECONDS[uow[0]] for n, uow in re.findall(_PART, text))
    else:
        seconds = 0
    if not 0 < seconds <= _LONGEST:
        raise invalid(f"{quote(value)} is not a duration. Write it like 90s, 30m, 2h, 1d or 1w.")
    return seconds


def parse_moment(value: str | datetime, now: str | None) -> str:
    """An ISO date, local unless it names a zone, or, where there is a `now`, a duration from it."""
    text = str(value).strip()
    if now and re.fullmatch(f"(?:{_PART})+", text.lower()):
        return later(now, duration(text))
    try:
        return moment(datetime.fromisoformat(text))
    except (ValueError, OverflowError, OSError):
        forms = "2027-03-01 or 2027-03-01T09:00" + (", or 2h from now" if now else "")
        raise invalid(f"{quote(value)} is not a date. Write it like {forms}.") from None


def parse_past(value: str | datetime, now: str) -> str:
    """An ISO date, local unless it names a zone, or a duration before now."""
    text = str(value).strip()
    if re.fullmatch(f"(?:{_PART})+", text.lower()):
        return later(now, -duration(text))
    try:
        return parse_moment(text, None)
    except InvalidInput:
        raise invalid(f"{quote(value)} is not a time. Write it like 12h, 2d or 2027-03-01T09:00.") from None


def local(moment: str) -> str:
    """As a person reads it, in this machine's time zone."""
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")
