"""A request in words: what a language model is asked, and what is made of its answer."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..model import fields
from ..model.errors import Code, Refused, quote
from ..tasks import queries
from ..tasks.context import Context
from ..tasks.queries import Filter
from ..tasks.routes import DispatchRequest
from . import asking
from .asking import Question

_TEXTS = {
    "name": "A regular expression for the tasks' names",
    "status": "One status",
    "tags": "A condition on tags, like: bug and (frontend or not backend)",
    "message": "A regular expression for the tasks' messages",
    "agent": "The agent that the request names",
    "instruction": "What the agent is to do with each task, if that is other than to carry the task out",
}
_PROPERTIES: dict[str, dict[str, Any]] = {
    "action": {
        "type": "string",
        "enum": ["list", "dispatch", "unclear"],
        "description": "list if the request only asks to find or show tasks; unclear if it is not about tasks",
    },
    **{name: {"type": "string", "description": f'{text}; else ""'} for name, text in _TEXTS.items()},
    "all_tasks": {"type": "boolean", "description": "True only if the request means every task"},
}
SCHEMA = {
    "type": "object",
    "properties": _PROPERTIES,
    "required": [*_PROPERTIES],
    "additionalProperties": False,
}


class Interpretation(NamedTuple):
    order: DispatchRequest
    lists: bool  # it only asks to find tasks


def prompt(context: Context, words: str, agents: Iterable[str]) -> str:
    known = {
        "statuses": list(queries.statuses(context))[:50],
        "tags": queries.tags_in_use(context)[:200],
        "agents": list(agents),
    }
    return (
        "Turn a request about a task list into filters. Do not carry the request out, and use no tools. Set only "
        "the filters that it asks for; a task must meet them all. Start a regular expression with (?i).\n"
        f"Answer with one JSON object of this schema, and nothing else:\n{json.dumps(SCHEMA)}\n\n"
        f"The project has: {json.dumps(known, ensure_ascii=False)}\n\n"
        f"The request: {json.dumps(fields.text('request', words), ensure_ascii=False)}\n"
    )


def _unusable(cause: str) -> Refused:
    return Refused(
        Code.REQUEST_UNCLEAR,
        f"The request was not understood, so nothing was started: {cause} Reword it, or use --name, --status, "
        "--tags, --message, --agent and --instruction.",
    )


def read(answer: str, agents: Iterable[str]) -> Interpretation:
    """An answer with a part that cannot be used is refused whole: without that part it would mean more tasks."""
    from jsonschema import Draft202012Validator

    try:
        found = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
    except (ValueError, RecursionError):
        raise _unusable(f"the model answered {quote(answer.strip(), 120)}.") from None
    found = {name: "" if value is None and name in _TEXTS else value for name, value in found.items()}
    for error in Draft202012Validator(SCHEMA).iter_errors(found):
        raise _unusable(f"in the model's answer, {error.message[:200]}.")
    name, status, tags, message, agent, instruction = (found[key].strip() or None for key in _TEXTS)
    wanted = Filter(status=status, tags=tags, title=name, message=message)
    if found["action"] == "unclear" or (wanted == Filter() and not found["all_tasks"]):
        raise _unusable("it does not say which tasks.")
    try:
        wanted.test()
    except Refused as refusal:
        raise _unusable(refusal.message) from None
    spelled = {known.casefold(): known for known in agents}
    agent = agent and spelled.get(agent.casefold(), agent)
    return Interpretation(DispatchRequest(wanted, agent, instruction or ""), found["action"] == "list")


def understand(context: Context, words: str, agent_named: str | None) -> Interpretation:
    known = context.project.settings.agent_names
    question = Question(prompt(context, words, known), "filters", SCHEMA)
    with asking.chosen(context, in_use=agent_named) as model:
        return read(model.ask(question), known)
