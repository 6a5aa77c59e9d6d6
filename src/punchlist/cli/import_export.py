"""The commands `import` and `export`."""

import sys

from ..model.display import one_line
from ..model.errors import counted
from ..sync.markdown_import import read_markdown
from ..tracker import backup, importing
from .command import Call, command, flag, option


@command(
    ".beads/issues.jsonl --dry-run",
    option("file", metavar="FILE", help="issues.jsonl, tasks.json, state.json, a Markdown file or an export"),
    flag("--dry-run", help="say what would be imported, and change nothing"),
)
def import_(call: Call) -> None:
    """Bring in tasks from Beads, Task Master, Felan, Markdown tables or an export.

    Tasks that are here already stay as they are. What cannot be carried over is listed.
    """
    imported = importing.import_file(call.context, call.args.file, read_markdown, dry_run=call.args.dry_run)
    verb = "Would import" if call.args.dry_run else "Imported"
    skipped = f"; {imported.skipped:,} already here" if imported.skipped else ""
    lines = [f"{verb} {counted(len(imported.added), 'task')} from {imported.source}{skipped}."]
    if imported.not_carried:
        lines += ["Not carried over:", *(f"  {one_line(loss)}" for loss in imported.not_carried)]
    call.answer(call.args.json and imported.to_json() | {"dry_run": call.args.dry_run}, *lines)


@command(
    "-o tasks.jsonl", option("-o", "--output", metavar="FILE", help="write to this file instead of stdout")
)
def export_(call: Call) -> None:
    """Write every workspace and session, with its history, as JSON Lines that `import` restores."""
    if not call.args.output:
        sys.stdout.writelines(backup.export_lines(call.context))
        return
    backup.export_to(call.context, call.args.output)
    call.answer({"file": call.args.output}, f"Exported to {call.args.output}.")
