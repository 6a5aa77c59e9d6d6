"""The text of `status`, and of the list of needs wherever it is printed."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..model import spending, times
from ..model.display import one_line
from ..model.errors import counted, some
from ..model.evidence import Level
from ..model.need import Need, first_of_each_kind
from ..model.outcomes import name_of
from ..model.task import Task
from .status import Record, Status
from .task_text import spending_text

if TYPE_CHECKING:
    from .unmerged import Unmerged

_NEEDS = 10
_NEEDS_IN_STATUS = 6
_TASKS = 5  # under each heading
_TO_READ = 8
_TEXT_LINES = 4  # of each need


def _cut(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else line[: width - 1] + "…"


def and_more(total: int, shown: int) -> list[str]:
    return [f"  and {total - shown:,} more"] if total > shown else []


def _answer(need: Need) -> str:
    if not need.command:
        return "Mend the cell, or delete the notice at the end of the board."
    if need.kind == "review":
        return f'{need.program} diff {need.key}  # then approve {need.key}, or reject {need.key} "why"'
    if need.kind == "notice":
        return f"{need.command}  # if you mean it; or else delete the notice from the board"
    if need.kind == "new_task":
        return f'{need.command}  # or reject {need.key} "why"'
    return need.command + ("  # once that is mended" if need.kind in ("agent", "base") else "")


def need_lines(needs: Sequence[Need], most: int = _NEEDS, total: int = 0) -> list[str]:
    """A heading, and each need with the command that answers it. No needs give no lines.

    `total` is their number, where the list has only the first.
    """
    total, shown = max(total, len(needs)), first_of_each_kind(needs, most)
    lines = [f"Needs you ({total:,}):"] if needs else []
    for need in shown:
        text = [_cut(line, 300) for line in need.text.splitlines() if line.strip()]
        if len(text) > _TEXT_LINES:
            text[_TEXT_LINES - 1 :] = [text[_TEXT_LINES - 1] + " …"]
        held = f" (holds up {counted(need.holds_up, 'task')})" if need.holds_up else ""
        lines.append(f"  {need.kind:<8} {' '.join(filter(None, (need.task, _cut(need.title, 80))))}{held}")
        lines += [f"{'':11}{line}" for line in (*text, f"> {_answer(need)}")]
    lines += and_more(total, len(shown))
    if sum(need.kind == "failed" for need in needs) > 1:
        lines.append(f"  To try all that failed again: {needs[0].program} reopen --status failed")
    return lines


def _tasks(heading: str, tasks: Sequence[Task], total: int, about: Callable[[Task], str | None]) -> list[str]:
    lines = [
        f"  {task.id} {_cut(task.title, 80)}" + (f" ({_cut(words, 80)})" if (words := about(task)) else "")
        for task in tasks[:_TASKS]
    ]
    return [f"{heading} ({total:,}):", *lines, *and_more(total, len(lines))] if tasks else []


def _section(heading: str, lines: Sequence[str]) -> list[str]:
    return [f"{heading}:", *(f"  {_cut(line, 200)}" for line in lines)] if lines else []


def _holder(task: Task) -> str | None:
    # A run's actor is its agent's name and, after the sign, its worker's id.
    return task.owner and task.owner.partition("#")[0]


def _record(record: Record, spent: spending.Spending) -> str:
    each = "" if (cost := record.cost_of_each(spent)) is None else f", at ${cost:,.2f} each"
    return f"; landed {record.landed:,}, {record.proven:,} of them proven{each}" if record.landed else ""


def _lines_to_read(unmerged: "Unmerged") -> list[str]:
    task, work = unmerged.task, unmerged.submission
    says_why = work.level == Level.UNPROVEN and work.evidence
    why = work.evidence_lines if says_why else work.evidence_lines[1:]
    about_work = [
        *why[:_TEXT_LINES],
        f"Reason: {work.no_test}" if work.level == Level.UNKNOWN and bool(work.no_test) else "",
        f"{work.agent}: {work.note}" if work.note else "",
    ]
    kind, said = ("revert", []) if unmerged.is_revert else (work.level, about_work)
    return [
        f"  {kind:<8} {task.id} {_cut(task.title, 80)} ({counted(len(work.files), 'file')})",
        *(f"{'':11}{_cut(line, 300)}" for line in (unmerged.caution, *said) if line),
    ]


def _unmerged_lines(unmerged: Sequence["Unmerged"], program: str) -> list[str]:
    """What to read before merging, with proven work on one line each, and then how to merge."""
    if not unmerged:
        return []
    to_read = [each for each in unmerged if each.is_to_be_read]
    proven = unmerged[len(to_read) :]
    lines = [f"Read before you merge ({len(to_read):,}):"] if to_read else []
    lines += [line for each in to_read[:_TO_READ] for line in _lines_to_read(each)]
    lines += and_more(len(to_read), _TO_READ)
    lines += [f"{'':11}> {program} diff {to_read[0].task.id}"] if to_read else []
    lines += [f"Proven ({len(proven):,}):"] if proven else []
    for task, work, *_ in proven[:_TO_READ]:
        unverified = sum(each.state != "shown" for each in work.criteria)
        rest = f"; {unverified:,} of {len(work.criteria):,} criteria unverified" if unverified else ""
        if unexercised := work.shown_evidence.unexercised:
            rest += f"; no test notices {_cut(some(unexercised, 2), 80)}"
        lines.append(
            f"  {task.id} {_cut(task.title, 60)} (by {_cut(name_of(work.shown_evidence.tests[0]), 60)}{rest})"
        )
    merges = dict.fromkeys(each.merge for each in unmerged if not each.pull_request)
    pulls = sorted({(pull.number or 0, pull.url) for each in unmerged if (pull := each.pull_request)})
    return [
        *lines,
        *and_more(len(proven), _TO_READ),
        *(f"To merge on the forge: {url}" for _, url in pulls[:_TO_READ]),
        *and_more(len(pulls), _TO_READ),
        *(f"To merge: {each.command(program)}" for each in merges),
    ]


def status_lines(status: Status) -> list[str]:
    totals = status.totals
    resting = [
        f"{rest.agent}{f', until {times.local(rest.until)}' if rest.until else ''}: {rest.text}"
        for rest in status.resting
    ]
    flaky = [
        f"{check} passed only when it was run again, for {counted(tasks, 'task')}"
        for check, tasks in status.flaky.items()
    ]
    costs = [
        f"{agent}: {spending_text(spent)}{_record(status.record_of(agent), spent)}"
        for agent, spent in status.by_agent.items()
    ]
    if len(costs) > 1:
        costs.append(f"in all: {spending_text(spending.total(status.by_agent.values()))}")
    flags = {each.task.id: f"{each.state}: {', '.join(each.flags)}" for each in status.flagged}
    steps = {run.task: f"{run.agent}: {run.step}" for run in status.runs if run.step}
    paused = (
        status.paused and f"Dispatch was paused by {status.paused.actor} at {times.local(status.paused.at)}."
    )
    shown = {each.task.id for each in status.unmerged}
    done = [task for task in status.done if task.id not in shown]
    when = f" since {times.local(status.since)}" if status.since else ""
    return [
        *([f"{paused} `punchlist resume` lets it go on."] if paused else []),
        *(need_lines(status.needs_you, _NEEDS_IN_STATUS, totals["needs_you"]) or ["Nothing needs you."]),
        *(
            [f"{counted(status.left_ready, 'task')} could start, and no dispatcher is running."]
            if status.left_ready
            else []
        ),
        *_section(
            "Approved, and then sent back to its agent",
            [
                f"{each.task.id} {_cut(each.task.title, 60)}: {each.reason}"
                for each in status.sent_back[:_TASKS]
            ],
        ),
        *_unmerged_lines(status.unmerged, status.program),
        *_tasks(
            f"Done{when}",
            done,
            totals["done"] - (len(status.done) - len(done)),
            lambda t: t.proof and t.proof.standing,
        ),
        *([] if status.done else [f"Nothing was done{when}."]),
        *_tasks("Flagged", [each.task for each in status.flagged], len(flags), lambda task: flags[task.id]),
        *_tasks("Added by agents", status.added, totals["added"], lambda t: f"found in {t.found_in}"),
        *_tasks("Running", status.running, totals["running"], lambda t: steps.get(t.id) or _holder(t)),
        *_tasks("Being checked, or queued to land", status.queued, totals["queued"], _holder),
        *_section("Resting", resting),
        *_section("Flaky checks", flaky),
        *_section("Cost", costs),
    ]
