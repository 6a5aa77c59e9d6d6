"""Reading a CLI's error: whether the cause lies with the agent, what a person can do, and when a limit resets."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .runner import AgentResult


class Cause(NamedTuple):
    advice: str  # completes a sentence about the agent
    passes: bool = False  # by itself, so that the agent rests and need not stop


LOGIN = Cause("its key or login was refused. Sign in again.")
CREDIT = Cause("its account is out of credit or at its spend cap. Add credit, or raise the cap.")
MODEL = Cause("its model is unknown to its provider. Correct the model in its args or its own settings.")
PERMISSION = Cause("its provider refused it permission. Give its account access, or use another account.")
LIMIT = Cause("it reached a usage limit. Wait for the reset, or give it a fallback.", passes=True)
OUTAGE = Cause("its provider is overloaded or failing. Wait, or give it a fallback.", passes=True)
NETWORK = Cause("it cannot reach its provider. Check the network and the provider's address.", passes=True)

# In the order in which they are tried, where the status does not decide.
_WORDS = {
    CREDIT: r"credit balance|out of (credits|extra usage)|insufficient[ _](credits?|balance|funds|quota)"
    r"|spend(ing)?[ _](cap|limit)|credit limit|more credits, or fewer|payment required|no payment method"
    r"|billing[ _](error|hard[ _]limit)|billing (is |has )?(not|disabled)|quota exceeded\. check your plan"
    r"|exceeded your current quota.*openai",
    MODEL: r"issue with the selected model|model_?not_?found|(unknown|invalid|unsupported|no such) model"
    r"|\bmodels?\b(?! context)[ /:]*\S* (is |was )?(not (found|supported)|does not exist)"
    r"|\bmodel \S+ (from --model flag )?is not available|not a valid model|requested entity was not found",
    LIMIT: r"\b429\b|(rate|usage)[ _-]?limit|hit your .{0,20}limit|(hour|daily|weekly|session) limit|quota"
    r"|too many requests|resource[ _](has been )?exhausted|exhausted your capacity",
    NETWORK: r"connection[ _](refused|reset|error|failed|closed)|(unable to|cannot|could not) connect"
    r"|\be(connrefused|connreset|notfound|timedout|ai_again|netunreach|hostunreach)\b|fetch failed"
    r"|error sending request|socket hang up|network error|waiting for network|stream disconnected"
    r"|request timed out",
    OUTAGE: r"overloaded|at capacity|high (demand|load)|(service|capacity|temporarily)( is)?( currently)? unavailable"
    r"|internal server error|server_error|bad gateway|gateway time-?out",
    LOGIN: r"\b401\b|api[ _-]?key|unauthori[sz]ed|authenticat|not logged in|/login|(sign|log) in again"
    r"|(refresh|access|oauth) token|invalid_grant|login is required|missing environment",
    PERMISSION: r"(not have|n't have) (permission|access)|permission_(denied|error)|\bforbidden\b"
    r"|(organization|account) (has been|is) (disabled|suspended|deactivated)|upgrade to plus"
    r"|location is not supported|access denied by policy",
}
# These come of what the task asked, whatever else their text mentions.
_OF_THE_TASK = (
    r"(prompt|input) is too long|context[ _](window|length)|token count .{0,30}exceeds|request[ _]too[ _]large"
    r"|max(imum)?[ _](number of |session )?turns|output token maximum|content[ _]filter|usage policy"
)
_STATUS = r"(?:api error|status(?: ?code)?|\"code\\*\"|http)[\s:=]*([45]\d\d)\b"


def cause_of(status: int | None, error: str) -> Cause | None:
    """Why the agent cannot work, or None if the fault may be the task's. The status is in HTTP's terms."""
    text = " ".join(error.lower().split())
    if not status and (stated := re.search(_STATUS, text)):
        status = int(stated[1])
    if status not in (401, 402, 403, 429) and re.search(_OF_THE_TASK, text):
        return None
    named = [cause for cause, words in _WORDS.items() if re.search(words, text)]
    if status == 402 or CREDIT in named:
        return CREDIT if _stated_wait(error, datetime.now()) is None else LIMIT
    if status == 403:
        return next((cause for cause in named if not cause.passes), PERMISSION)
    if status and (status >= 500 or status == 408):
        return OUTAGE
    if status in (401, 429):
        return LOGIN if status == 401 else LIMIT
    return next(iter(named), MODEL if status == 404 else None)


def blame(name: str, status: int | None, error: str, resets_in: float | None = None) -> AgentResult | None:
    """The result of a run that ended on this error, or None if the fault may be the task's."""
    if not (cause := cause_of(status, error)):
        return None
    why = f"{cause.advice} It said: {error}"
    if not cause.passes:
        return AgentResult(f"{name} cannot work: {why}", broken=why)
    rest = max(resets_in or 0, 0) or seconds_to_reset(error, datetime.now())
    return AgentResult(f"{name} cannot work for now: {why}", limited=rest)


_LONGEST = 9999 * 86_400
_A_MOMENT = 15 * 60  # seconds; a time of day that passed longer ago than this is tomorrow's
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_OFFSETS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_OFFSETS |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES = {
    "PT": "America/Los_Angeles",
    "MT": "America/Denver",
    "CT": "America/Chicago",
    "ET": "America/New_York",
}

_CUE = (
    r"(?:again|retry(?:ing)?|resets?|resetting|access|available|until|wait)"
    r"(?:[ _-]?(?:at|on|in|after|for|delay))?[\s\"':=\\]*"
)
_PART = (
    r"(\d{1,7}(?:\.\d+)?|an?(?= ))\s*"
    r"(w(?:eeks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
)
_DURATION = rf"{_CUE}(?:about |approximately |less than |~)?((?:{_PART}[\s,]*(?:and\s+)?)+)"
_RETRY_AFTER = r"(?:retry[_-]after|resets?_in_seconds)[\s\"':=\\]+(\d{1,7})(?![\d:-])\b(?! [a-z]{3} \d{4})"
_EPOCH = rf"(?:\||{_CUE})(\d{{10}})(?:\d{{3}})?\b"
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_MOMENT = rf"""{_CUE}
    (?:(?P<named>today|tomorrow|{"|".join(_WEEKDAYS)})[a-z]*\.?,?\s+)?
    (?:(?P<iso>\d{{4}}-\d\d-\d\d)T?
      |(?P<date>{_MONTH}\s+\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\s+(?:of\s+)?{_MONTH})(?!\d)
       (?:,?\s+(?P<year>\d{{4}}))?)?
    (?:,?\s*(?:at\s+)?(?P<hour>\d\d?)(?=:\d\d|\s*[ap]\.?m\b)
       (?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?(?:\s*(?P<half>[ap])\.?m\b\.?)?)?
    (?:\s*\(?(?-i:(?P<zone>[A-Z]\w+(?:/[\w+-]+){{1,2}}|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|Z|[A-Z]{{1,4}}T))\b)?
"""


def seconds_to_reset(error: str, now: datetime) -> float:
    """What the error states, or 0. A time without a zone is in that of `now`, which is local if it has none."""
    return min(max(_stated_wait(error, now) or 0, 0), _LONGEST)


def _stated_wait(error: str, now: datetime) -> float | None:
    """Below 0 if that time has passed, and None if the error states none."""
    if found := re.search(_DURATION, error.lower()):
        parts = re.findall(_PART, found[1])
        return sum((1.0 if n.isalpha() else float(n)) * _SECONDS[unit[0]] for n, unit in parts)
    if found := re.search(_EPOCH, error.lower()):
        return int(found[1]) - now.timestamp()
    if found := re.search(_RETRY_AFTER, error.lower()):
        return int(found[1])
    moments = re.finditer(_MOMENT, error, re.IGNORECASE | re.VERBOSE)
    found = next((each for each in moments if each["hour"] or each["iso"] or each["date"]), None)
    try:
        return _until(found, now) if found else None
    except (ZoneInfoNotFoundError, ValueError, OverflowError, OSError):  # no such day, hour or zone
        return None


def _until(found: re.Match[str], now: datetime) -> float:
    there = now.astimezone(_zone(found["zone"])) if found["zone"] else now
    hour = int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0), tzinfo=there.tzinfo)
    # By timestamps, since the clocks may change in between.
    waits = (datetime.combine(day, clock).timestamp() - now.timestamp() for day in _days(found, there.date()))
    seconds = next((wait for wait in waits if wait > -_A_MOMENT), -_A_MOMENT)
    # Where the seconds were cut off, the limit may last until that minute ends.
    return seconds + 60 if seconds <= 0 and not found["second"] else seconds


def _days(found: re.Match[str], today: date) -> list[date]:
    """The days that the text can mean, the earliest first."""
    if found["iso"]:
        return [date.fromisoformat(found["iso"])]
    if text := (found["date"] or "").lower():
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in text)
        # Without a year, it is the nearest such day, which may lie across the year's end.
        year = int(found["year"] or today.year + round((today.month - month) / 12))
        return [date(year, month, int(re.sub(r"\D", "", text)))]
    named = (found["named"] or "").lower()
    if named in ("today", "tomorrow"):
        return [today + timedelta(days=named == "tomorrow")]
    days = [today + timedelta(days=ahead) for ahead in range(-1, 8)]
    return [day for day in days if named in ("", _WEEKDAYS[day.weekday()])]


def _zone(name: str) -> tzinfo:
    if name in ("UTC", "GMT", "Z"):
        return UTC
    if name in _OFFSETS:
        return timezone(timedelta(hours=_OFFSETS[name]))
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d??):?(\d\d)?", name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    return ZoneInfo(_ZONES.get(name, name))
