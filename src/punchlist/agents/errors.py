"""Telling from a CLI's error whether the cause lies with the agent, and when a limit resets."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_LONGEST = 9999 * 86_400
_LIMIT = r"(?i)\b429\b|(rate|usage|spend)[ _-]?limit|hit your .{0,20}limit|quota|too many requests"
_KEY = r"(?i)\b401\b|api[ _-]?key|unauthori[sz]ed|authenticat|not logged in|/login|credit balance|missing environment"
_UNIT = r"\d{1,6}(?:\.\d+)?\s*(?:d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
_AFTER = rf"(?:again|retry|resets?)\s+(?:in|after)\s+((?:{_UNIT}[\s,]*(?:and\s+)?)+)"
_AT = r"(?:again|resets?)(?:\s+at)?\s+(\d{1,2})(?::(\d\d))?\s*([ap]m)(?:\s*\((\w+(?:/\w+){1,2}|UTC)\))?"


def is_limit(status: int | None, error: str) -> bool:
    return status in (429, 529) or (status not in (401, 403) and bool(re.search(_LIMIT, error)))


def is_bad_key(status: int | None, error: str) -> bool:
    return status in (401, 403) or bool(re.search(_KEY, error))


def seconds_to_reset(error: str, now: datetime) -> float:
    """What the error states, or 0."""
    if found := re.search(_AFTER, error.lower()):
        parts = re.findall(r"(\d{1,6}(?:\.\d+)?)\s*([dhms])", found[1])
        return min(sum(float(number) * _SECONDS[unit] for number, unit in parts), _LONGEST)
    if found := re.search(r"\|(\d{10})\b", error):
        return min(max(int(found[1]) - now.timestamp(), 0), _LONGEST)
    if found := re.search(_AT, error, re.IGNORECASE):
        hour = int(found[1]) % 12 + 12 * (found[3].lower() == "pm")
        try:
            there = now.astimezone(ZoneInfo(found[4])) if found[4] else now
            reset = there.replace(hour=hour, minute=int(found[2] or 0), second=0, microsecond=0)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return 0
        # By timestamps, since the clocks may change in between.
        return max((reset + timedelta(days=reset < there)).timestamp() - now.timestamp(), 0)
    return 0
