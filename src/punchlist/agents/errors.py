"""Telling from a CLI's error whether the cause lies with the agent, and what a person can do about it."""

import re
from datetime import datetime
from typing import NamedTuple

from .reset_time import seconds_to_reset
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
        return LIMIT if seconds_to_reset(error, datetime.now()) else CREDIT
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
