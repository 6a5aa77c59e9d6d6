"""The options that pick tasks."""

from ...model.errors import Code, PunchlistError
from ...tasks import queries
from ...tasks.queries import Filter
from .command import Call, flag, option

FILTERS = (
    option("--status", metavar="S", help="only tasks with this status"),
    option("-t", "--tags", metavar="EXPR", help="only tasks whose tags match, like 'bug and not ui'"),
    option("--plan", metavar="P", help="only this plan's tasks"),
    option("--assignee", metavar="NAME", help="only tasks assigned to this name"),
    flag("--include-unassigned", help="with --assignee, also tasks that have none"),
)


def wanted(call: Call) -> Filter:
    args = call.args
    return Filter("all", args.status, args.plan, args.assignee, args.include_unassigned, args.tags)


def nothing_ready(call: Call) -> PunchlistError:
    return PunchlistError(Code.NOTHING_READY, queries.why_nothing(call.context))
