"""The dispatcher's events and its summary, as lines for people."""

import shlex
from collections import Counter
from collections.abc import Sequence

from ..landing.submissions import NO_CHANGE
from ..model.dispatch import DispatchEvent, ListedTask, Preview, Step, Summary
from ..model.errors import counted, quote
from ..model.evidence import Level
from ..model.run import Outcome
from ..model.submission import DEFAULT_BRANCH
from ..tasks.routes import DispatchRequest
from .status_text import and_more, need_lines

_LISTED = 20  # tasks under each heading
_ALIKE = 3
_NO_AGENT = "Not run (`punchlist route add` or --agent gives a task an agent):"
_QUEUED = "waiting in the merge queue"


def _first_line(text: str) -> str:
    lines = text.strip().splitlines() or [""]
    return lines[0][:300]


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def request_line(request: DispatchRequest) -> str:
    wanted = request.wanted
    parts = {"name": wanted.title, "status": wanted.status, "tags": wanted.tags, "message": wanted.message}
    parts |= {"plan": wanted.plan, "assignee": wanted.assignee}
    filters = ", ".join(f"{name} {quote(value, 200)}" for name, value in parts.items() if value)
    agent = f"; agent {request.agent}" if request.agent else ""
    errand = f"; instruction {quote(request.instruction, 500)}" if request.instruction else ""
    return f"{f'Tasks with {filters}' if filters else 'All tasks'}{agent}{errand}."


def event_line(event: DispatchEvent) -> str:
    agent, attempt = (event.run.agent, event.run.attempt) if event.run else ("", 0)
    reason, wait = _first_line(event.reason or "").removesuffix("."), clock(event.seconds or 0)
    about = {
        Step.STARTED: f"{agent}, attempt {attempt}",
        Step.RECOVERED: "from a dispatcher that died",
        Outcome.MOVED: f"to {reason}",
        Outcome.RETRY: f"in {wait}: {reason}" if event.seconds else reason,
        Outcome.LIMITED: f"{agent} rests for {wait}: {reason}",
        Outcome.AGENT_STOPPED: f"{agent} cannot work",
        Outcome.LOST: "someone else ended its claim",
        Outcome.INTERRUPTED: "",
        Outcome.SUBMITTED: "",
    }.get(event.kind, reason)
    role = event.run.role if event.run else "worker"
    if event.kind == Step.STARTED and (role != "worker" or reason):
        about = f"{agent}, " + {"reviewer": "to review it", "tester": "to write its tests"}.get(role, reason)
    if (
        event.kind == Outcome.DONE
        and event.evidence
        and event.evidence.level in (Level.PROVEN, Level.UNPROVEN)
    ):
        about += f"; {event.evidence.level}"
    if event.flags:
        about = "; ".join(filter(None, (about, f"flags: {', '.join(event.flags)}")))
    word: str = "stopped" if event.kind == Outcome.AGENT_STOPPED else event.kind
    word = "reviewed" if (role, event.kind) == ("reviewer", Outcome.ANSWERED) else word
    title = " ".join(event.task.title.split())[:80]
    return f"{word:<11} {event.task.id} {title}" + (f" ({about})" if about else "")


def _listed(heading: str, entries: Sequence[ListedTask], most: int = _LISTED) -> list[str]:
    lines = [
        f"  {e.task.id} {_first_line(e.task.title)[:80]}: {_first_line(e.reason)}" for e in entries[:most]
    ]
    return [heading, *lines, *and_more(len(entries), most)] if entries else []


def _not_run_lines(entries: Sequence[ListedTask]) -> list[str]:
    """Many tasks with one reason take one line."""
    reasons = Counter(entry.reason for entry in entries)
    common = [
        f"  {count:,} tasks: {_first_line(reason)}" for reason, count in reasons.items() if count > _ALIKE
    ]
    heading = _NO_AGENT if any(entry.lacks_route for entry in entries) else "Not run:"
    listed = _listed(heading, [entry for entry in entries if reasons[entry.reason] <= _ALIKE])
    return [heading, *common, *listed[1:]] if entries else []


def preview_lines(preview: Preview) -> list[str]:
    runs = _listed(
        f"{counted(len(preview.runs), 'task')} can start:", [ListedTask(*run) for run in preview.runs], 200
    )
    later = [f"{preview.waiting:,} more may start as their blockers finish."] if preview.waiting else []
    return (runs or ["No task can start."]) + _not_run_lines(preview.not_run) + later


def summary_lines(summary: Summary) -> list[str]:
    done, answered, failed, blocked = map(
        summary.ended, (Outcome.DONE, Outcome.ANSWERED, Outcome.FAILED, Outcome.BLOCKED)
    )
    others = {
        "to review": summary.ended(Step.REVIEW),
        "answered": answered,
        "stopped": summary.ended(Outcome.STOPPED),
        "failed": failed,
        "blocked": blocked,
        "not run": summary.not_run,
    }
    counts = [f"{len(done):,} done"] if done or not answered else []
    levels = Counter(each.evidence.level for each in done if each.evidence)
    if levels[Level.PROVEN] or levels[Level.UNPROVEN]:
        counts[0] += f" ({', '.join(f'{levels[each]:,} {each}' for each in reversed(Level) if levels[each])})"
    counts += [f"{len(entries):,} {word}" for word, entries in others.items() if entries]
    counts += [f"{summary.queued:,} {_QUEUED}"] if summary.queued else []
    counts += [f"{summary.waiting:,} still waiting for blockers"] if summary.waiting else []
    spent = [
        clock(summary.seconds),
        counted(summary.runs, "run"),
        counted(summary.retries, "retry", "retries"),
    ]
    spent += [f"{summary.tokens:,} tokens"] if summary.tokens else []
    spent += [f"${summary.cost:.2f}"] if summary.cost else []
    return [
        ("Interrupted: " if summary.interrupted else "") + f"{', '.join(counts)} ({', '.join(spent)}).",
        *(need_lines(summary.needs_you) or filter(None, [summary.halted])),
        *_not_run_lines(summary.not_run),
        *_landing_lines(summary),
        *summary.remarks,
    ]


def _landing_lines(summary: Summary) -> list[str]:
    if not (landing := summary.landing):
        return []
    branch = shlex.quote(landing.branch)
    unchanged = [
        ListedTask(e.task, e.log or "") for e in summary.ended(Outcome.DONE) if e.reason == NO_CHANGE
    ]
    lines = _listed(f"{counted(len(unchanged), 'task')} had {NO_CHANGE}:", unchanged)
    flagged = [e for e in summary.ended(Outcome.DONE) if e.flags and e.reason != NO_CHANGE]
    lines += _listed(
        "Landed with flags (`punchlist diff` shows the work, `reject` has it redone, and `revert` undoes it):",
        [ListedTask(entry.task, ", ".join(entry.flags)) for entry in flagged],
    )
    unproven = (e for e in summary.ended(Outcome.DONE) if e.evidence and e.evidence.level == Level.UNPROVEN)
    lines += _listed(
        "Landed unproven:", [ListedTask(e.task, e.evidence.sentence) for e in unproven if e.evidence]
    )
    if summary.unreviewed:
        lines.append(
            f"`punchlist dispatch` runs the reviewer on the work of {counted(summary.unreviewed, 'task')}."
        )
    if landing.kept:
        lines.append("Kept, with work that has not landed (`punchlist clean` removes them):")
        lines += [
            f"  {kept.task} {_first_line(kept.title)[:80]}: {kept.path or kept.ref}" for kept in landing.kept
        ]
    if landing.ahead:
        switch = f"git switch {shlex.quote(landing.switch_to)} && " if landing.switch_to else ""
        lines += [
            f"{branch} has {counted(landing.ahead, 'new commit')}.",
            f"  Review: git log -p HEAD..{branch}",
            f"  Merge:  {switch}git merge {branch}",
            "  Or:     punchlist pr" + ("" if landing.branch == DEFAULT_BRANCH else f" --into {branch}"),
        ]
    return lines


def landing_summary_lines(summary: Summary) -> list[str]:
    """For the queue alone."""
    back = [*summary.ended(Outcome.RETRY), *summary.ended(Outcome.FAILED)]
    others = {"sent back": len(back), _QUEUED: summary.queued}
    counts = f"{len(summary.ended(Outcome.DONE)):,} landed"
    counts += "".join(f", {count:,} {words}" for words, count in others.items() if count) + "."
    held = [
        ListedTask(entry.task, ", ".join(entry.flags) or "no flags") for entry in summary.ended(Step.REVIEW)
    ]
    return [counts, *_listed("Sent back:", back), *_listed("To review:", held), *after_landing_lines(summary)]


def after_landing_lines(summary: Summary) -> list[str]:
    return [*filter(None, [summary.halted]), *_landing_lines(summary)]
