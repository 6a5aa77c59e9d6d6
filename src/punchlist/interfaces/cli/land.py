"""The commands `land` and `clean`."""

import os
import threading

from ...dispatch import decisions
from ...execution.folders import Folders
from ...git.repository import Repository
from ...landing import cleanup
from ...landing.run_folders import RunFolders
from ...model.dispatch import KeptWork
from ...model.display import one_line
from ...model.errors import Code, NotFound, counted, quote
from ...reports import summary_text as dispatch_text
from ...tasks import queries, sessions
from .command import Call, command, confirmed, flag, option
from .dispatch import INTO, aside, stop_on_signal


@command("", INTO)
def land_(call: Call) -> int:
    """Land the work that waits in the merge queue, and start no agent.

    Work that conflicts or fails its check goes back to its task. Exits with 1 if any did.
    """
    stop = threading.Event()
    stop_on_signal(stop)
    summary = decisions.land(
        call.context.with_cancel(stop),
        call.args.into,
        lambda event: aside(call, dispatch_text.event_line(event)),
    )
    call.answer(summary.to_json(), *dispatch_text.landing_summary_lines(summary))
    return summary.exit_code or int(summary.retries > 0)


@command(
    "T-4K2P9X --yes",
    option("references", metavar="REF", nargs="*", help="only these tasks' work and folders"),
    INTO,
    flag("-y", "--yes", help="remove them without asking"),
)
def clean_(call: Call) -> None:
    """List the work that dispatch has kept and not landed, and remove it if you agree.

    Work that a run or the merge queue has is left alone. Without REF, spare folders go too,
    and logs and agents' sessions that are older than 30 days.
    """
    args, context = call.args, call.context
    entries, lines = [], []
    if context.engine.has_clones():
        repository = Repository(context.project, sessions.workspaces(context))
        folders = Folders(lambda: context.project, context.engine.clones, repository, "clean")
        RunFolders(context, folders).save_abandoned()
        found = _named(call, cleanup.kept_work(context, repository, folders))
        for kept in found:
            aside(call, f"{kept.task} {one_line(kept.title)} has unlanded work: {kept.path or kept.ref}")
        agreed = bool(found) and (args.yes or confirmed("Remove it?"))
        for kept in found:
            removed = agreed and cleanup.remove(context, repository, folders, kept.task)
            entries.append(kept.to_json() | {"removed": removed})
            if removed:
                commit = f"; its work was commit {kept.commit[:12]}." if kept.commit else ""
                lines.append(f"Removed {kept.task}{commit}")
        if not args.references and (agreed or not found):
            cleanup.remove_spare_folders(folders, folders.names())
            folders.prune_sessions(cleanup.LOG_DAYS)
    else:
        _named(call, [])
    lines = lines or [
        "Nothing was removed. --yes removes it without asking."
        if entries
        else "There is no unlanded work to remove."
    ]
    declined = entries and not any(entry["removed"] for entry in entries)
    logs = 0 if args.references or declined else cleanup.prune_logs(context)
    lines += [f"Removed {counted(logs, 'log')} older than {cleanup.LOG_DAYS} days."] if logs else []
    call.answer({"worktrees": entries, "total": len(entries), "logs": logs}, *lines)


def _named(call: Call, found: list[KeptWork]) -> list[KeptWork]:
    """A deleted task's work is named by the task's id, and any work by its folder."""
    picked = []
    for reference in call.args.references:
        folder = os.path.realpath(reference)
        its = [each for each in found if reference.upper() == each.task]
        its = its or [each for each in found if each.path and os.path.realpath(each.path) == folder]
        if not its:
            task_id = queries.get(call.context, reference).id
            its = [each for each in found if each.task == task_id]
        if not its:
            raise NotFound(
                Code.NOT_FOUND, f"{quote(reference)} has no unlanded work that can be removed now."
            )
        picked += its
    return list(dict.fromkeys(picked)) or found
