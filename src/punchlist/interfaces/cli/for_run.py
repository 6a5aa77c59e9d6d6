"""Answering a run's command inside the dispatcher. Only what is listed here can be asked."""

import os
from collections.abc import Sequence

from ...dispatch.run_socket import Connection
from ...model.errors import Code, Refused
from ...system import threads
from ...tasks.context import Context, space_of
from . import main
from .command import Call

ALLOWED = (
    *(
        "list",
        "show",
        "next",
        "log",
        "status",
        "prime",
        "graph",
        "diff",
        "export",
        "plan list",
        "plan show",
        "route list",
    ),
    *("add", "edit", "claim", "done", "release", "block", "cancel", "comment", "mcp"),
    *("approve", "reject"),  # which only a reviewer gets past, and only for its own task
)


def answer(context: Context, argv: Sequence[str], connection: Connection) -> int:
    def admit(name: str, call: Call) -> None:
        if name not in ALLOWED:
            raise Refused(
                Code.NOT_A_PERSON,
                f"`punchlist {name}` is for a person, and this is a run. "
                "Add a comment, or block your task with a question.",
            )
        _require_own_project(context, call)
        call.serve(context, connection)
        if name == "done" and (cancel := context.cancel):
            threads.start(connection.wait_until_closed).add_done_callback(lambda _: cancel.set())

    return main.answered(list(argv), connection.out, connection.err, admit)


def _require_own_project(context: Context, call: Call) -> None:
    args, project = call.args, context.project
    folders = {project.root, project.worktree, context.site and context.site.executor.folder}
    is_elsewhere = (
        args.directory and os.path.isabs(args.directory) and os.path.realpath(args.directory) not in folders
    )
    if is_elsewhere or (
        (args.workspace or args.session) and space_of(args.workspace, args.session) != context.space
    ):
        raise Refused(Code.NOT_A_PERSON, "A run acts only in its own project and workspace.")
