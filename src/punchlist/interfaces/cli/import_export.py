"""The commands `import` and `export`."""

from ...board.sync.markdown_import import read_markdown
from ...formats import backup, importing
from ...model.display import one_line
from ...model.errors import counted
from ..text.tree import tree_lines
from .command import Call, command, flag, option


@command(
    ".beads/issues.jsonl --dry-run",
    option("file", metavar="FILE", help="a file of tasks, a folder of Backlog.md or GSD, or - for stdin"),
    option("--plan", metavar="NAME", help="put all the tasks in this plan"),
    option(
        "--column",
        metavar="FIELD=HEADER",
        action="append",
        help="what a column of a CSV file holds, like title=Aufgabe; repeat it for more",
    ),
    flag("--dry-run", help="show the tasks that would be imported, and change nothing"),
)
def import_(call: Call) -> None:
    """Bring in tasks from a checklist, a spreadsheet, another tracker or an export.

    It reads Markdown checklists, plans and tables, CSV, a JSON list of tasks, Beads, Task Master, Ralph, Felan,
    GSD and Backlog.md. Tasks that are here already stay as they are. What cannot be carried over is listed.
    """
    imported = importing.import_file(
        call.context,
        call.args.file,
        read_markdown,
        plan=call.args.plan,
        columns=call.args.column or (),
        dry_run=call.args.dry_run,
    )
    verb = "Would import" if call.args.dry_run else "Imported"
    skipped = f"; {imported.skipped:,} already here" if imported.skipped else ""
    lines = [f"{verb} {counted(len(imported.added), 'task')} from {imported.source}{skipped}."]
    if call.args.dry_run and not call.args.json:
        lines += tree_lines(imported.added)
    if imported.not_carried:
        lines += ["Not carried over:", *(f"  {one_line(loss)}" for loss in imported.not_carried)]
    call.answer(call.args.json and imported.to_json() | {"dry_run": call.args.dry_run}, *lines)


@command(
    "-o tasks.jsonl", option("-o", "--output", metavar="FILE", help="write to this file instead of stdout")
)
def export_(call: Call) -> None:
    """Write every workspace and session, with its history, as JSON Lines that `import` restores."""
    if not call.args.output:
        call.out.writelines(backup.export_lines(call.context))
        return
    if call.connection:
        with call.connection.file(call.args.output) as file:
            file.writelines(backup.export_lines(call.context))
    else:
        backup.export_to(call.context, call.args.output)
    call.answer({"file": call.args.output}, f"Exported to {call.args.output}.")
