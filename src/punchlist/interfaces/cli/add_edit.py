"""The commands `add`, `edit`, `rm`, `restore` and `apply`."""

from typing import Any

from ...model.fields import DEFAULT_PRIORITY, SEPARATORS, declared
from ...model.task import Field
from ...tasks import actions, adding, deletion
from .command import FORCE, NOTE, REF, Call, Option, UsageError, command, named, option


def _option(name: str, field: Field) -> Option:
    *flags, metavar = field.option.split()
    repeats = {"action": "append"} if field.kind in SEPARATORS else {}
    return option(*flags, dest=name, metavar=metavar, help=field.help, **repeats)


_FIELDS = {
    name: _option(name, field)
    for name, field in declared("priority", "tags", "blocked_by").items()
    if field.option
}


def _given(call: Call) -> dict[str, Any]:
    return {name: value for name in _FIELDS if (value := getattr(call.args, name)) is not None}


@command(
    '"Write the parser" -p 1 -t backend --after "Agree on the grammar"',
    option("title", metavar="TITLE", nargs="?"),
    option("--files", metavar="REGEX", help="add a task for each file whose path matches, instead of TITLE"),
    *_FIELDS.values(),
)
def add_(call: Call) -> None:
    """Add a task.

    A title that is already there is skipped. The priority is 2 unless you give one.
    """
    if (call.args.title is None) == (call.args.files is None):
        raise UsageError("Give a title or --files. See `punchlist add --help`.")
    fields = {"priority": DEFAULT_PRIORITY, **_given(call)}
    if call.args.files is not None:
        from ...formats import file_tasks

        created, skipped = file_tasks.add_for_files(call.context, call.args.files, fields)
        document = {
            "tasks": [task.to_json() for task in created],
            "total": len(created),
            "skipped": len(skipped),
        }
        summary = f"{len(created):,} added, {len(skipped):,} already there."
        call.answer(document, *(f"Added {named(task)}" for task in created), summary)
        return
    created, skipped = adding.add(call.context, [{"title": call.args.title, **fields}])
    if created:
        call.report("Added", created[0])
        return
    if call.args.json:
        call.warn(f"{skipped[0].id} already has that title, so nothing was added.")
    call.answer(skipped[0].to_json() | {"skipped": True}, f"Skipped: {named(skipped[0])} already exists.")


@command(
    'T-4K2P9X --status testing --note "The parser is in; see grammar.py"',
    REF,
    option("--title", metavar="TEXT", help="a new title; the id stays"),
    *_FIELDS.values(),
    option("--not-after", metavar="REF", action="append", help="a blocker to remove"),
    NOTE,
    FORCE,
)
def edit_(call: Call) -> None:
    """Change a task, or hand it over to another stage.

    An empty value clears a field. Tags and paths replace the old ones; --after adds a blocker.
    """
    args = call.args
    fields = _given(call)
    more = {
        "add_blocked_by": fields.pop("blocked_by", None),
        "remove_blocked_by": args.not_after,
        "title": args.title,
    }
    fields |= {
        name: value for name, value in (more | {"note": args.note or None}).items() if value is not None
    }
    if not fields:
        raise UsageError("Say what to change. See `punchlist edit --help`.")
    call.report("Updated", actions.edit(call.context, args.reference, fields, force=args.force))


@command("T-4K2P9X", option("references", metavar="REF", nargs="+", help="ids or exact titles"), FORCE)
def rm_(call: Call) -> None:
    """Delete tasks. `restore` brings one back."""
    tasks = deletion.delete(call.context, call.args.references, force=call.args.force)
    documents = [task.to_json() for task in tasks]
    document = documents[0] if len(call.args.references) == 1 else {"tasks": documents, "total": len(tasks)}
    call.answer(document, *(f"Deleted {named(task)}" for task in tasks))


@command('"Write the parser"', REF)
def restore_(call: Call) -> None:
    """Bring back a deleted task."""
    call.report("Restored", deletion.restore(call.context, call.args.reference))


@command(
    "12", option("notices", metavar="NOTICE", nargs="+", type=int, help="the numbers that the notices give")
)
def apply_(call: Call) -> None:
    """Make a change that the board held back, as it came from an old copy or another git branch."""
    from ...board import offers

    offers.apply(call.context, call.args.notices)
    call.answer({"applied": call.args.notices}, "Applied.")
