"""The command `plan draft`."""

import json
import os
import sys
from collections.abc import Sequence

from ...formats import draft as drafts
from ...formats import spec_file
from ...formats.draft import Draft
from ...language_model import drafting
from ...model.display import one_line, visible
from ...model.errors import Code, Refused, counted
from ...system.files import write_atomically
from ..text.tree import tree_lines
from .command import Call, UsageError, command, confirmed, flag, option


@command(
    "spec.md --plan launch",
    option("file", metavar="FILE", help="the spec; - reads stdin"),
    option("--plan", metavar="NAME", help="the plan's name; without it, the file's"),
    option("--agent", metavar="NAME", help="ask this agent, in place of the model of [requests]"),
    option(
        "-o",
        "--output",
        metavar="FILE",
        help="write the draft here, to edit and import; adds only with --yes",
    ),
    flag("-y", "--yes", help="add the tasks without asking"),
)
def plan_draft_(call: Call) -> None:
    """Have a language model turn a spec into a plan's tasks.

    It first asks you what the spec leaves open. You see the tasks and their critical path,
    and nothing is added until you agree.
    """
    args = call.args
    _require_usable_arguments(call)
    spec = spec_file.read(args.file)
    if sys.stderr.isatty():
        print("Drafting. This can take minutes.", file=sys.stderr)
    name = spec_file.plan_name(args.file) if args.plan is None else args.plan
    draft = drafting.make(call.context, name, spec, args.agent)
    can_ask = not (args.yes or args.file == spec_file.STDIN) and (sys.stdin.isatty() or not args.output)
    if can_ask and (answers := _answers(draft.questions)):
        draft = drafting.make(call.context, name, drafting.with_answers(spec, answers), args.agent)
    if not (args.json and (args.yes or args.output)):
        print(visible("\n".join(_lines(draft))), file=sys.stderr if args.json else sys.stdout, flush=True)
    said = []
    if args.output:
        write_atomically(
            args.output, [json.dumps(draft.document, ensure_ascii=False, indent=2).encode(), b"\n"]
        )
        said.append(
            f"Wrote the draft to {args.output}." + ("" if args.yes else " `punchlist import` adds it.")
        )
    if adds := args.yes or not args.output:
        if not (args.yes or confirmed(f"Add {counted(len(draft.tasks), 'task')}?")):
            raise Refused(
                Code.NOT_CONFIRMED, "Nothing was added. --yes adds without asking, and -o FILE saves a draft."
            )
        draft = drafts.add(call.context, draft.document)._replace(questions=draft.questions)
        said.append(f"Added {counted(len(draft.tasks), 'task')} to the plan {one_line(draft.plan)}.")
    call.answer(args.json and draft.to_json() | {"added": adds, "file": args.output}, *said)


def _answers(questions: Sequence[str]) -> dict[str, str]:
    """An empty line leaves the planner its own assumption."""
    answers = {}
    for question in questions:
        print(f"{visible(question)}\n> ", end="", file=sys.stderr, flush=True)
        if answer := sys.stdin.readline().strip():
            answers[question] = answer
    return answers


def _require_usable_arguments(call: Call) -> None:
    """Checked first, since a draft takes time and money."""
    args = call.args
    if args.file == spec_file.STDIN and not (args.plan and (args.yes or args.output)):
        raise UsageError("With the spec on stdin, give --plan NAME, and --yes or -o FILE.")
    if not args.output:
        return
    target = os.path.realpath(args.output)
    if args.output == "-" or os.path.isdir(target) or not os.access(os.path.dirname(target), os.W_OK):
        raise UsageError(f"{args.output} cannot be written. Give -o a file in a folder that exists.")
    if target == os.path.realpath(args.file):
        raise UsageError("The draft would replace the spec. Give -o another file.")


def _lines(draft: Draft) -> list[str]:
    title = draft.document["plan"]["title"]
    lines = [one_line(f"{draft.plan}: {title}" if title else draft.plan), *tree_lines(draft.tasks)]
    lines += [f"The planner asks: {one_line(question)}" for question in draft.questions]
    if draft.skipped:
        lines.append(f"Already here, and left as they are: {counted(draft.skipped, 'task')}.")
    if path := draft.critical_path:
        titles = " -> ".join(one_line(task.title) for task in path)
        lines.append(f"Critical path ({counted(len(path), 'task')}): {titles}")
    return lines
