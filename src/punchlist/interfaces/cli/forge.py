"""The commands `pr` and `sync`."""

from typing import TYPE_CHECKING

from ...dispatch import steering
from ...landing import ownership
from ...model.errors import counted, some
from ...model.submission import DEFAULT_BRANCH
from ...tasks.context import Context
from .command import Call, UsageError, command, flag, named, option, warn

if TYPE_CHECKING:
    from ...forge.stack import Layer


def _as_person(call: Call) -> Context:
    steering.require_person(call.context, "use the forge")
    return call.context


@command(
    "--plan launch --draft",
    option("references", metavar="REF", nargs="*", help="only these tasks and their blockers"),
    option("--plan", metavar="P", help="only this plan's finished tasks and their blockers"),
    flag("--each", help="open one for each task, based on those of the tasks that it needs"),
    option("--title", metavar="TEXT", help="its title, in place of the first task's; not with --each"),
    flag("--draft", help="open it as a draft"),
    option("--base", metavar="BRANCH", help="what it is to be merged into (the repository's default branch)"),
    option(
        "--into",
        metavar="BRANCH",
        help=f"the branch that work has landed on ({DEFAULT_BRANCH})",
    ),
)
def pr_(call: Call) -> int:
    """Push the landed work, and open or update its pull request.

    With tasks or a plan, they go on a branch of their own, which is checked again.
    """
    from ...forge import api
    from ...forge.pull_requests import PullRequests

    args, context = call.args, _as_person(call)
    source, is_for_some = (
        args.into or ownership.usual_name(context),
        args.references or args.plan or args.title,
    )
    if args.each and is_for_some:
        raise UsageError("--each takes all the landed work, so it goes with no REF, --plan or --title.")
    with api.opened(context) as forge:
        if forge.parent and not context.project.settings.forge.repo:
            warn(
                f'{forge.settings.repo} is a fork. For its parent, put repo = "{forge.parent}" under [forge].'
            )
        if args.each or (context.project.settings.forge.each and not is_for_some):
            return _report_stack(
                call, *PullRequests(context, forge).publish_each(source, args.base, draft=args.draft)
            )
        done = PullRequests(context, forge).publish(
            source,
            args.references,
            args.plan,
            args.base,
            draft=args.draft,
            title=args.title,
        )
    if done.others:
        warn(
            f"It also has {counted(len(done.others), 'commit')} from no task, such as your own: {some(done.others)}."
        )
    verb = "Opened" if done.created else "Updated"
    call.answer(done.to_json(), f"{verb} {done.pull.url} with {counted(len(done.tasks), 'task')}.")
    return 0


def _report_stack(call: Call, layers: "list[Layer]", errors: list[str]) -> int:
    for text in errors:
        warn(text)
    pulls = [
        each.pull.to_json() | {"tasks": list(each.pull.carries), "created": each.news == "was opened"}
        for each in layers
    ]
    lines = [
        f"{each.pull.url} {each.news or 'is up to date'}: {each.task}, on {each.pull.base}" for each in layers
    ]
    call.answer(
        {"pull_requests": pulls, "total": len(pulls), "errors": errors},
        *(lines or ["No pull request is open."]),
    )
    return int(bool(errors))


@command("")
def sync_(call: Call) -> int:
    """Take in the forge's labelled issues, and what has become of our pull requests.

    Failed CI and requested changes become a follow-up task. Once that has landed, its pull request is updated.
    """
    from ...forge import syncing

    synced = syncing.sync(_as_person(call))
    for text in (*synced.notices, *synced.errors):
        warn(text)
    lines = [
        *(f"Added {named(task)}" for task in synced.issues.added),
        *(
            f"Updated {named(task)}: it is {task.status}. {task.blocked_reason or ''}".strip()
            for task in synced.issues.updated
        ),
        *(f"{each.pull.url} {each.news}" for each in synced.pulls if each.news),
    ]
    call.answer(synced.to_json(), *(lines or ["Nothing has changed."]))
    return int(bool(synced.errors))
