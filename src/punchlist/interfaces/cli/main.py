"""Finding the command, parsing its options, and turning errors into messages and exit codes."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn, TextIO

from ...model.display import visible
from ...model.errors import Code, PunchlistError, quote, suggestion
from .command import Call, Command, UsageError, flag, option

# Each command, with its module. The attribute is the command's words joined by underscores, then `_`.
GROUPS = {
    "Every day": {
        "init": "init",
        "import": "import_export",
        "add": "add_edit",
        "doctor": "doctor",
        "dispatch": "dispatch",
        "status": "status",
        "web": "apps",
        **dict.fromkeys(("list", "show"), "list_show"),
    },
    "Review and merge": {
        "diff": "diff",
        **dict.fromkeys(("approve", "reject", "revert", "taken"), "review"),
        "reopen": "claim_done",
        **dict.fromkeys(("pr", "sync"), "forge"),
    },
    "Watch and steer": {
        "tail": "steer",
        **dict.fromkeys(("comment", "stop", "pause", "resume"), "steer"),
        "tui": "apps",
        "graph": "graph",
        "log": "list_show",
    },
    "Work on a task": {
        "prime": "status",
        "next": "list_show",
        **dict.fromkeys(("claim", "done", "release", "block"), "claim_done"),
    },
    "Change tasks and plans": {
        "edit": "add_edit",
        "cancel": "claim_done",
        **dict.fromkeys(("rm", "restore", "apply"), "add_edit"),
        "plan draft": "plan_draft",
        **dict.fromkeys(
            ("plan create", "plan edit", "plan list", "plan show", "plan close", "plan archive"), "plan"
        ),
    },
    "Set up and maintain": {
        **dict.fromkeys(("route add", "route list", "route rm"), "admin"),
        **dict.fromkeys(("land", "clean"), "land"),
        "verify": "verify",
        "export": "import_export",
        **dict.fromkeys(("session list", "session drop"), "admin"),
        **dict.fromkeys(("token create", "token list", "token revoke"), "admin"),
    },
    "Run by other programs": {"mcp": "mcp", "merge-driver": "merge_driver", "bridge": "apps"},
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}
EVERYWHERE = (
    option("-C", dest="directory", metavar="DIR", help="the project's folder (or PUNCHLIST_ROOT)"),
    option("--as", dest="actor", metavar="NAME", help="who is acting (or PUNCHLIST_ACTOR)"),
    option("--workspace", metavar="NAME", help="use the board NAME.md (or PUNCHLIST_WORKSPACE)"),
    option("--session", metavar="ID", help="use a session's own graph (or PUNCHLIST_SESSION)"),
    option("--claim", metavar="TOKEN", help="the token of a claim that you hold (or PUNCHLIST_CLAIM)"),
    flag("--json", help="print one JSON document"),
)
# These serve, or land work in threads. Any other loads `logging` only if it crashes.
_KEEP_A_LOG = ("dispatch", "doctor", "land", "approve", "revert", "pr", "sync", "mcp", "web", "tui", "bridge")
EXIT_CODES = {"usage": 2, "nothing_ready": 3}


Admit = Callable[[str, Call], None]  # may refuse a command, or give it its context


class _Help(Exception):
    """Carries the text."""


class _Parser(argparse.ArgumentParser):
    def print_help(self, _file: object = None) -> NoReturn:
        raise _Help(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def load(name: str) -> Command:
    module = __import__(COMMANDS[name], globals(), level=1)  # `importlib` would have to be loaded
    found: Command = getattr(module, name.replace(" ", "_").replace("-", "_") + "_")
    return found


def parser_for(name: str) -> argparse.ArgumentParser:
    command = load(name)
    parser = _Parser(
        prog=f"punchlist {name}",
        description=command.description,
        epilog=f"example:\n  punchlist {name} {command.example}".rstrip(),
        # A fixed width spares argparse an import that every run would pay for.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(
            prog, max_help_position=30, width=100
        ),
        allow_abbrev=False,
        add_help=False,
    )
    # Since Python 3.14, an argument that is added outside a group loads the slow modules that colour help.
    positional, options = map(parser.add_argument_group, ("positional arguments", "options"))
    options.add_argument("-h", "--help", action="help", help="show this help message and exit")
    for flags, settings in command.options:
        (options if flags[0].startswith("-") else positional).add_argument(*flags, **settings)
    shared = parser.add_argument_group("options of every command")
    for flags, settings in EVERYWHERE:
        shared.add_argument(*flags, **settings)
    return parser


def _overview(start: str) -> str:
    """Of the commands whose names start so."""
    lines = ["usage: punchlist [-C DIR] [--as NAME] [--workspace NAME] [--session ID] [--json] COMMAND"]
    for heading, group in GROUPS.items():
        if names := [name for name in group if name.startswith(start)]:
            lines += [
                "",
                f"{heading}:",
                *(f"  {name:<14} {load(name).description.splitlines()[0]}" for name in names),
            ]
    first = next(name for name in COMMANDS if name.startswith(start))
    return "\n".join(
        [
            *lines,
            "",
            "example:",
            f"  punchlist {first} {load(first).example}",
            "",
            "Each command has a --help.",
        ]
    )


def _split(argv: Sequence[str]) -> tuple[str, list[str]]:
    """The command's name, as far as it was given, and all other arguments."""
    takes_value = {flags[0] for flags, settings in EVERYWHERE if "action" not in settings}
    words: list[str] = []
    rest: list[str] = []
    for argument in argv:
        is_value = bool(rest) and rest[-1] in takes_value
        if " ".join(words) in COMMANDS or is_value or argument.startswith("-"):
            rest.append(argument)
        else:
            words.append(argument)
            if not any(f"{name} ".startswith(" ".join(words) + " ") for name in COMMANDS):
                typed = " ".join(words)
                raise UsageError(
                    f"{quote(typed)} is not a command.{suggestion(typed, COMMANDS)} See `punchlist --help`."
                )
    return " ".join(words), rest


def _run(argv: list[str], out: TextIO, err: TextIO, admit: Admit | None) -> int:
    name, rest = _split([*argv[1:], "--help"] if argv[:1] == ["help"] else argv)
    if name not in COMMANDS:
        from ... import __version__

        if "--json" in rest:
            raise UsageError("A command is missing. See `punchlist --help`.")
        print(f"punchlist {__version__}" if "--version" in rest else _overview(name), file=out)
        return 0 if {"-h", "--help", "--version"} & set(rest) else EXIT_CODES["usage"]
    try:
        call = Call(parser_for(name).parse_args(rest), out, err, keeps_log=name in _KEEP_A_LOG)
    except _Help as asked:
        out.write(str(asked))
        return 0
    if admit:
        admit(name, call)
    try:
        code = load(name).run(call) or 0
    except (PunchlistError, OSError, KeyboardInterrupt):
        _finish(name, call)
        raise
    except Exception:  # the store is left open, since a thread that is stuck may hold it
        call.open_log()
        raise
    _finish(name, call)
    return code


def _finish(name: str, call: Call) -> None:
    if name != "mcp":  # its tools have done so, and nobody reads what it prints as it ends
        call.pass_on_comments()
    call.close()


def main(argv: Sequence[str] | None = None, after_crash: Callable[[int], None] = lambda _: None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    return answered(argv, sys.stdout, sys.stderr, after_crash=after_crash)


def answered(
    argv: list[str],
    out: TextIO,
    err: TextIO,
    admit: Admit | None = None,
    after_crash: Callable[[int], None] = lambda _: None,
) -> int:
    code = 0
    try:
        code = _run(argv, out, err, admit)
        out.flush()
        return code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())
        return code
    except PunchlistError as refusal:
        error = refusal
    except OSError as cause:
        error = PunchlistError(
            Code.IO_ERROR, f"{cause.filename or 'A file'} cannot be used: {cause.strerror}."
        )
    except Exception as cause:
        from ...system import log

        error = PunchlistError(Code.INTERNAL_ERROR, log.crash(cause))
        if os.environ.get("PUNCHLIST_DEBUG"):
            sys.excepthook(type(cause), cause, cause.__traceback__)
    if "--json" in argv:
        print(
            json.dumps({"error": {"code": error.code, "message": error.message}}, ensure_ascii=False),
            file=out,
        )
    else:
        print(visible(error.message if error.code == Code.NOTHING_READY else f"error: {error}"), file=err)
    if error.code == Code.INTERNAL_ERROR:
        after_crash(1)
    return EXIT_CODES.get(error.code, 1)
