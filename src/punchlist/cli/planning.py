"""Commands for plans, their proofs, and sessions."""

from collections import Counter

from ..model.display import one_line
from ..model.errors import counted
from ..model.records import Plan
from ..tracker import plans, queries, sessions, verifying
from ..tracker.queries import Filter
from .command import FORCE, Call, command, named, option
from .reading import print_page, print_rows, remark

_NAME = option("name", metavar="NAME", help="the plan's name")


def _report(call: Call, verb: str, plan: Plan) -> None:
    call.answer(
        call.desk.snapshot(lambda unit: plans.summary(unit, plan)), f"{verb} the plan {one_line(plan.name)}"
    )


@command(
    'launch "Cut the 1.0 release"',
    _NAME,
    option("words", metavar="TITLE", nargs="?", help="what the plan is for"),
    option("--title", metavar="TEXT", help="the same as TITLE"),
)
def plan_create_(call: Call) -> None:
    """Start a plan. Add tasks to it with `add --plan`; each needs a check or a proof."""
    name, title = call.args.name, call.args.words or call.args.title or ""
    _report(call, "Created", call.desk.write(lambda unit: plans.create(unit, name, title), creates=True))


@command(
    "--status closed",
    option("--status", choices=(*plans.STATUSES, "all"), help="without it, all but the archived"),
)
def plan_list_(call: Call) -> None:
    """List the plans, with their progress."""
    found = call.desk.read(
        lambda unit: [plans.summary(unit, p) for p in plans.listed(unit, call.args.status)]
    )
    if call.args.json:
        call.answer({"plans": found, "total": len(found)})
    elif found:
        rows = [[p["name"], p["status"], f"{p['done']:,} of {p['total']:,}", p["title"]] for p in found]
        print_rows(call, ("Plan", "Status", "Done", "Title"), rows, "Title")
    else:
        remark(call, "No plans to show. `punchlist plan create NAME` starts one.")


@command("launch", _NAME)
def plan_show_(call: Call) -> None:
    """Show a plan and its tasks."""
    name = call.args.name
    plan, page = call.desk.read(
        lambda u: (plans.summary(u, plans.get(u, name)), queries.page(u, Filter(plan=name), order="age"))
    )
    title = f": {plan['title']}" if plan["title"] else ""
    heading = f"{plan['name']}{title} ({plan['status']}, {plan['done']:,} of {plan['total']:,} done)"
    call.answer(plan | page.to_json(), one_line(heading))
    if page.total and not call.args.json:
        print_page(call, page)


@command("launch", _NAME)
def plan_close_(call: Call) -> None:
    """Close a plan whose tasks are all done or cancelled."""
    _report(call, "Closed", call.desk.write(lambda unit: plans.advance(unit, call.args.name, "closed")))


@command("launch", _NAME)
def plan_archive_(call: Call) -> None:
    """Take a finished plan off the board. Its tasks and history stay in the store."""
    _report(call, "Archived", call.desk.write(lambda unit: plans.advance(unit, call.args.name, "archived")))


@command(
    "launch",
    option("name", metavar="PLAN", nargs="?", help="a plan; without it, the whole project"),
    option("--plan", metavar="P", help="the same as PLAN"),
)
def verify_(call: Call) -> int:
    """Check the proofs of finished tasks again.

    Runs their checks and looks for their commits and files. Exits with 1 if a proof has decayed.
    """
    findings = verifying.verify(call.desk, call.args.name or call.args.plan)
    verdicts = Counter(
        "not judged" if f.reason and not f.decayed else f.task.proof.verdict for f in findings if f.task.proof
    )
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.items())
    call.answer(
        {
            "tasks": [f.to_json() for f in findings],
            "total": len(findings),
            "decayed": verdicts["decayed"],
            "not_judged": verdicts["not judged"],
        },
        *(
            f"{'Decayed' if f.decayed else 'Not judged'}: {named(f.task)}. {f.reason}"
            for f in findings
            if f.reason
        ),
        counted(len(findings), "proof") + (f": {counts}." if counts else "."),
    )
    return int(verdicts["decayed"] > 0)


@command("")
def session_list_(call: Call) -> None:
    """List the sessions that have a graph of their own."""
    found = sessions.listed(call.desk)
    if call.args.json:
        call.answer({"sessions": [session._asdict() for session in found], "total": len(found)})
    elif found:
        rows = [[session.id, f"{session.tasks:,}", session.updated_at] for session in found]
        print_rows(call, ("Session", "Tasks", "When"), rows, "Session")
    else:
        remark(call, "There are no sessions. Any command with `--session ID` works in one.")


@command("chat-42", option("id", metavar="ID", help="its id in `session list`"), FORCE)
def session_drop_(call: Call) -> None:
    """Remove a session with its tasks and history, for good."""
    total = sessions.drop(call.desk, call.args.id, force=call.args.force)
    line = f"Dropped the session {one_line(call.args.id)} and its {counted(total, 'task')}."
    call.answer({"id": call.args.id, "tasks": total}, line)
