"""The `plan` commands."""

from ...formats import spec_file
from ...model.display import one_line, visible
from ...model.plan import Plan
from ...reports.task_text import spending_text
from ...tasks import plans, queries
from ...tasks.queries import Filter
from .command import Call, UsageError, command, option
from .output import print_page, print_rows, remark

_NAME = option("name", metavar="NAME", help="the plan's name")
_SPEC = option("--spec", metavar="FILE", help="text for every agent that works on its tasks; - reads stdin")


def _report(call: Call, verb: str, plan: Plan) -> None:
    call.answer(plans.progress(call.context, plan.name).to_json(), f"{verb} the plan {one_line(plan.name)}")


@command(
    'launch "Cut the 1.0 release"',
    _NAME,
    option("words", metavar="TITLE", nargs="?", help="what the plan is for"),
    option("--title", metavar="TEXT", help="the same as TITLE"),
    _SPEC,
)
def plan_create_(call: Call) -> None:
    """Start a plan. Add tasks to it with `add --plan`; each needs a check or a proof."""
    name, title = call.args.name, call.args.words or call.args.title or ""
    spec = spec_file.read(call.args.spec) if call.args.spec else ""
    _report(call, "Created", plans.create(call.context, name, title, spec))


@command(
    "launch --spec spec.md", _NAME, option("--title", metavar="TEXT", help="what the plan is for"), _SPEC
)
def plan_edit_(call: Call) -> None:
    """Replace a plan's title or its spec. `--spec ""` removes the spec."""
    args = call.args
    if args.title is None and args.spec is None:
        raise UsageError("Say what to change: --title or --spec.")
    spec = args.spec and spec_file.read(args.spec)
    if args.title is not None:
        plans.retitle(call.context, args.name, args.title)
    if spec is not None:
        plans.set_spec(call.context, args.name, spec)
    _report(call, "Edited", plans.get(call.context, args.name))


@command(
    "--status closed",
    option("--status", choices=(*plans.STATUSES, "all"), help="without it, all but the archived"),
)
def plan_list_(call: Call) -> None:
    """List the plans, with their progress."""
    found = plans.progress_of_all(call.context, call.args.status)
    if call.args.json:
        call.answer({"plans": [each.to_json() for each in found], "total": len(found)})
    elif found:
        rows = [
            [plan.name, plan.status, f"{done:,} of {total:,}", plan.title] for plan, total, done, _ in found
        ]
        print_rows(call, ("Plan", "Status", "Done", "Title"), rows, "Title")
    else:
        remark(call, "No plans to show. `punchlist plan create NAME` starts one.")


@command("launch", _NAME)
def plan_show_(call: Call) -> None:
    """Show a plan, its tasks, its spec and what their runs have cost."""
    progress = plans.progress(call.context, call.args.name)
    plan, total, done, _ = progress
    page = queries.page(call.context, Filter(plan=plan.name), order="age")
    title = f": {plan.title}" if plan.title else ""
    spent = plans.spending(call.context, plan.name)
    cost = f"; {spending_text(spent)}" if spent.runs else ""
    heading = f"{plan.name}{title} ({plan.status}, {done:,} of {total:,} done{cost})"
    call.answer(progress.to_json() | page.to_json() | spent.to_json(), one_line(heading))
    if page.total and not call.args.json:
        print_page(call, page)
    if plan.spec and not call.args.json:
        print(f"\nSpec:\n{visible(plan.spec.rstrip())}", file=call.out)


@command("launch", _NAME)
def plan_close_(call: Call) -> None:
    """Close a plan whose tasks are all done or cancelled."""
    _report(call, "Closed", plans.advance(call.context, call.args.name, "closed"))


@command("launch", _NAME)
def plan_archive_(call: Call) -> None:
    """Take a finished plan off the board. Its tasks and history stay in the store."""
    _report(call, "Archived", plans.advance(call.context, call.args.name, "archived"))
