"""Telling a person how their comment will arrive."""

from ...dispatch.steering import Sent
from ...model.run import Delivery

_ARRIVES = {
    Delivery.NOW: "{agent} is interrupted, and goes on with it in the same folder.",
    Delivery.STEP: "{agent} gets it at its next step.",
    Delivery.TOOL: "{agent} gets it with the result of its next Punchlist tool call, and cannot finish before that.",
    Delivery.PROMPT: "{agent} is running, and gets it only in its next prompt, if there is one. {now} interrupts it.",
}
_TOO_LATE = {
    "": "No agent is running on it. The next one gets it in its prompt.",
    "submitted": "Its work is submitted, so an agent gets it only if that goes back, as by `reject`.",
    "finished": "The task is finished, so an agent gets it only after `reopen`.",
}


def delivery_text(sent: Sent, now: str = "--now") -> str:
    """`now` is how this interface asks for an interruption."""
    if not sent.agent:
        return _TOO_LATE[sent.too_late]
    return _ARRIVES[sent.delivery].format(agent=sent.agent, now=now)
