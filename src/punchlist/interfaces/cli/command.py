"""How a command is declared, and what it is handed."""

import argparse
import contextlib
import json
import re
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from ...bootstrap import open_context
from ...config import project as projects
from ...model.display import one_line, visible
from ...model.errors import Code, PunchlistError
from ...model.task import Task
from ...tasks.context import Context

if TYPE_CHECKING:
    from ...dispatch.run_socket import Connection


class Option(NamedTuple):
    flags: tuple[str, ...]
    settings: dict[str, Any]


def option(*flags: str, **settings: Any) -> Option:
    return Option(flags, settings)


def flag(*flags: str, help: str) -> Option:
    return option(*flags, action="store_true", help=help)


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


class UsageError(PunchlistError):
    def __init__(self, message: str) -> None:
        super().__init__(Code.USAGE, message)


def named(task: Task) -> str:
    return f"{task.id} {one_line(task.title)}"


def warn(text: str) -> None:
    print(f"warning: {visible(text)}", file=sys.stderr)


def confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _log_in(project: projects.Project) -> None:
    """A crash must not turn a folder into a project by making `.punchlist` there."""
    from ...system import log

    log.to_folder(project.folder if project.marked else None)


class Call:
    """One run of a command."""

    def __init__(
        self, args: argparse.Namespace, out: TextIO, err: TextIO, *, keeps_log: bool = False
    ) -> None:
        self._keeps_log = keeps_log
        self.args = args
        self.out, self.err = out, err
        self.on_terminal = out.isatty() and not args.json
        self.connection: Connection | None = None  # to the run whose command this is

    def serve(self, context: Context, connection: "Connection") -> None:
        """Answer for a run, in the dispatcher's own process."""
        vars(self)["context"], self.connection = context, connection

    def warn(self, text: str) -> None:
        print(f"warning: {visible(text)}", file=self.err)

    @cached_property
    def context(self) -> Context:
        args = self.args
        context = open_context(
            args.directory,
            warn,
            actor=args.actor,
            workspace=args.workspace,
            session=args.session,
            claim=args.claim,
        )
        if self._keeps_log:
            _log_in(context.project)
        return context

    def open_log(self) -> None:
        """For a crash in a command that keeps no log, or that has not opened the project."""
        with contextlib.suppress(Exception):  # finding the project may be what crashed
            _log_in(self.context.project if "context" in vars(self) else projects.find(self.args.directory))

    def answer(self, document: object, *lines: str) -> None:
        """Print the document with `--json`, else the lines."""
        if self.args.json:
            print(json.dumps(document, ensure_ascii=False), file=self.out)
        elif lines:
            print(visible("\n".join(lines)), file=self.out)

    def report(self, verb: str, task: Task) -> None:
        self.answer(task.to_json(), f"{verb} {named(task)}")

    def close(self) -> None:
        if "context" in vars(self) and not self.connection:
            self.context.close()

    def pass_on_comments(self) -> None:
        """A dispatched run gets the new comments on its task with the result of any command."""
        if "context" in vars(self) and self.context.tokens.given:
            from ...dispatch import steering
            from ...reports.task_text import news

            with contextlib.suppress(PunchlistError):  # the command's own result stands
                if found := steering.news_for_caller(self.context):
                    print(visible(news(found)), file=self.err)


Handler = Callable[[Call], int | None]


class Command(NamedTuple):
    run: Handler
    example: str
    options: tuple[Option, ...]

    @property
    def description(self) -> str:
        return re.sub(r"\n +", "\n", (self.run.__doc__ or "").strip())


def command(example: str, *options: Option) -> Callable[[Handler], Command]:
    """Declare a command. Its docstring is its help, and the first line of that its summary."""
    return lambda run: Command(run, example, options)


REF = option("reference", metavar="REF", help="the task's id or its exact title")
FORCE = flag("--force", help="act although another worker holds the task; this is recorded")
NOTE = option("--note", metavar="TEXT", default="", help="add this to the task's notes")
