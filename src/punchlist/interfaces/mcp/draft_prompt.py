"""The prompt with which an agent that is in a conversation drafts a plan from a spec."""

import json
import os
from collections.abc import Mapping
from typing import Any

import mcp.types as wire

from ...formats import draft, spec_file
from ...model.errors import invalid
from ..tools.service import Service

TOOL = "add_tasks"
PROMPT = wire.Prompt(
    name="DraftPlan",
    description="Turn a spec into a plan of tasks",
    arguments=[
        wire.PromptArgument(name="file", description="The spec's path, from the project's folder"),
        wire.PromptArgument(name="plan", description="The plan's name; without it, the file's"),
        wire.PromptArgument(name="text", description="The spec itself, in place of a file"),
    ],
)
_MOST_KEPT = 50  # specs


class DraftPrompt:
    """Keeps each spec until its plan gets tasks, so nothing is stored before the user agrees and no model retypes it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._specs: dict[tuple[str | None, str], str] = {}  # by remote caller and plan

    def text(self, arguments: Mapping[str, str], remote: str | None) -> str:
        file, text = arguments.get("file", ""), arguments.get("text", "")
        if bool(file) == bool(text.strip()):
            raise invalid("Give the spec in one way: as `file` or as `text`.")
        if not (name := arguments.get("plan") or spec_file.plan_name(file)):
            raise invalid("With `text`, give the plan's name as `plan`.")
        spec = self._read(file, remote) if file else text
        plan = draft.require_fit(self._service.context, name, spec)
        self._specs[remote, plan] = spec
        for oldest in list(self._specs)[:-_MOST_KEPT]:
            self._specs.pop(oldest, None)
        return (
            "Turn the spec below into a plan of tasks for coding agents. Read the project's files as you need.\n"
            f"{draft.GUIDANCE}\n\n"
            "Show me the tasks as a tree, with the critical path, and add nothing until I agree. Then add them all "
            f"in one call of {TOOL}, with `plan` set to exactly {json.dumps(plan, ensure_ascii=False)}: that call "
            "also gives the plan this spec. Name blockers and parents by their titles, and set no status and no "
            "check. If the call is refused, nothing was added: mend what it names, and call again.\n\n"
            f"The spec:\n{draft.fenced(spec)}\n"
        )

    def _read(self, file: str, remote: str | None) -> str:
        if remote:
            raise invalid("Over HTTP, no file of the server's is read. Give the spec as `text`.")
        path = os.path.join(self._service.context.project.worktree, file)
        if not os.path.isfile(path):
            raise invalid(f"There is no file {path}.")
        try:
            return spec_file.read(path)
        except OSError as error:
            raise invalid(f"{path} cannot be read: {error.strerror}.") from None

    def after_call(self, tool: str, arguments: Mapping[str, Any], remote: str | None) -> None:
        """Give its spec to the plan that a call has added tasks to."""
        if tool != TOOL or not arguments.get("tasks"):
            return
        plan, context = str(arguments.get("plan") or "").strip(), self._service.context
        if spec := self._specs.get((remote, plan)):
            draft.give_spec(context.as_actor(remote or context.actor), plan, spec)
            self._specs.pop((remote, plan), None)
