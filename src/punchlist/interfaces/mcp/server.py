"""The MCP server: a translation between the SDK's types and a `Service`."""

import io
import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import anyio
import anyio.to_thread
import mcp.types as wire
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from ... import __version__
from ...model.errors import PunchlistError, quote
from ...system import log
from ...tasks.context import Context
from ..tools import core
from ..tools.declaration import compact
from ..tools.service import Call, Service
from . import draft_prompt, environment, roots

PROMPT = "AgentTask"
RequestContext = ServerRequestContext[Any]
_PROGRESS_INTERVAL = 2  # seconds


async def _report_progress(context: RequestContext, call: Call) -> None:
    """Some clients wait for as long as progress arrives."""
    for seconds in itertools.count(_PROGRESS_INTERVAL, _PROGRESS_INTERVAL):
        await anyio.sleep(_PROGRESS_INTERVAL)
        doing = f"Running the check {quote(call.checks[-1])}" if call.checks else "Waiting"
        await context.session.report_progress(seconds, message=f"{doing} ({seconds} s)")


def _with_environment_note(service: Service, name: str, call: Call, text: str, refused: bool) -> list[str]:
    """The texts of a result, with the variables that its checks lacked. A check can also pass for lack of one."""
    checks = service.context.project.settings.checks
    commands = " ".join(checks[check].run for check in set(call.checks) if check in checks)
    if not commands or not (lacking := environment.withheld()):
        return [text]
    note = environment.note(lacking, f"{commands} {text}")
    if refused:
        return [f"{text}\n\n{note}"]
    if any(tool.name == name for tool in core.TOOLS.tools):
        return [compact(json.loads(text) | {"environment": note})]
    # The other sets promise the shape of their results.
    return [text, note] if set(lacking) & set(re.findall(r"\w+", commands)) else [text]


def _result(texts: list[str], refused: bool) -> wire.CallToolResult:
    return wire.CallToolResult(
        content=[wire.TextContent(type="text", text=text) for text in texts], is_error=refused
    )


def build(
    service: Service,
    caller: Callable[[], str] | None = None,
    open_project: Callable[[str], Context] | None = None,
) -> Server[Any]:
    """`caller` names who makes the call in progress, where callers are remote.

    With `open_project`, a server outside any project takes one from its client's roots.
    """
    remote_calls: dict[Call, tuple[str, wire.RequestId | None]] = {}
    drafting = draft_prompt.DraftPrompt(service)
    prompts = [wire.Prompt(name=PROMPT, description="How to work from the task list")]
    if draft_prompt.TOOL in service.tools:
        prompts.append(draft_prompt.PROMPT)

    async def list_tools(_context: RequestContext, _params: object) -> wire.ListToolsResult:
        tools = [
            wire.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=wire.ToolAnnotations(
                    read_only_hint=tool.read_only, destructive_hint=tool.destructive
                ),
            )
            for tool in service.tools.values()
        ]
        return wire.ListToolsResult(tools=tools)

    async def call_tool(
        context: RequestContext, params: wire.CallToolRequestParams
    ) -> wire.CallToolResult | wire.InputRequiredResult:
        if open_project and not service.context.project.marked:
            offered = await roots.offered(context, params)
            if isinstance(offered, wire.InputRequiredResult):
                return offered
            try:
                # Another call may have found the project while this one waited.
                if not service.context.project.marked and (folder := roots.project_folder(offered)):
                    service.move_to(open_project(folder))
            except PunchlistError as error:
                return _result([f"{error.code}: {error.message}"], refused=True)
        call, remote = Call(), caller() if caller else None

        def answer() -> wire.CallToolResult:
            text, refused = service.call(params.name, params.arguments or {}, remote, call)
            if not refused:
                try:
                    drafting.after_call(params.name, params.arguments or {}, remote)
                except PunchlistError as error:
                    return _result([text, f"The plan did not get its spec: {error.message}"], refused=False)
            texts = (
                [text]
                if remote or service.context.is_pinned
                else _with_environment_note(service, params.name, call, text, refused)
            )
            return _result([*texts, *filter(None, ["" if remote else service.news()])], refused)

        def answer_or_crash() -> wire.CallToolResult | MCPError:
            try:
                return answer()
            except Exception as error:  # raised here, it would reach the client wrapped in a group
                return MCPError(wire.INTERNAL_ERROR, log.crash(error))

        if remote:
            remote_calls[call] = (remote, context.request_id)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(_report_progress, context, call)
                # In a thread, so that a long check holds up no other call.
                result = await anyio.to_thread.run_sync(answer_or_crash, abandon_on_cancel=True)
                group.cancel_scope.cancel()
            if isinstance(result, MCPError):
                raise result
            return result
        except anyio.get_cancelled_exc_class():
            call.cancel.set()
            raise
        finally:
            remote_calls.pop(call, None)

    async def cancel_remote_call(_context: RequestContext, params: wire.CancelledNotificationParams) -> None:
        """Over HTTP there is no session in which the SDK could find the call. Clients that share a token can
        use one id at the same time, and then neither is stopped."""
        assert caller
        meant = [call for call, key in remote_calls.items() if key == (caller(), params.request_id)]
        if len(meant) == 1:
            meant[0].cancel.set()

    async def list_prompts(_context: RequestContext, _params: object) -> wire.ListPromptsResult:
        return wire.ListPromptsResult(prompts=prompts)

    async def get_prompt(
        _context: RequestContext, params: wire.GetPromptRequestParams
    ) -> wire.GetPromptResult:
        if params.name not in (names := [prompt.name for prompt in prompts]):
            raise MCPError(wire.INVALID_PARAMS, f"There is no such prompt. Use {' or '.join(names)}.")
        text = service.instructions
        if params.name == draft_prompt.PROMPT.name:
            try:
                remote = caller() if caller else None
                text = await anyio.to_thread.run_sync(drafting.text, params.arguments or {}, remote)
            except PunchlistError as error:
                raise MCPError(wire.INVALID_PARAMS, error.message) from None
            except Exception as error:
                raise MCPError(wire.INTERNAL_ERROR, log.crash(error)) from None
        content = wire.TextContent(type="text", text=text)
        return wire.GetPromptResult(messages=[wire.PromptMessage(role="user", content=content)])

    server: Server[Any] = Server(
        "punchlist",
        version=__version__,
        instructions=service.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    if caller:
        server.add_notification_handler(
            "notifications/cancelled", wire.CancelledNotificationParams, cancel_remote_call
        )
    return server


def serve_stdio(service: Service, open_project: Callable[[str], Context]) -> None:
    """Until stdin closes."""

    async def run() -> None:
        server = build(service, open_project=open_project)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with service.running():
        anyio.run(run)


def serve_lines(service: Service, lines: Iterator[str], out: TextIO) -> None:
    """For a run, until its lines end."""

    class Lines(io.StringIO):
        def readline(self, _size: int = -1, /) -> str:  # type: ignore[override]
            return next(lines, "")

    async def run() -> None:
        server = build(service)
        async with stdio_server(anyio.wrap_file(Lines()), anyio.wrap_file(out)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with service.running():
        anyio.run(run)
