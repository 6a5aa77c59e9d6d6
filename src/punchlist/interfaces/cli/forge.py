"""The commands `pr` and `sync`."""

from ...dispatch import steering
from ...landing import ownership
from ...model.errors import counted, some
from ...model.submission import DEFAULT_BRANCH
from ...tasks.context import Context
from .command import Call, command, flag, named, option, warn


def _as_person(call: Call) -> Context:
    steering.require_person(call.context, "use the forge")
    return call.context


@command(
    "--plan launch --draft",
    option("references", metavar="REF", nargs="*", help="only these tasks and their blockers"),
    option("--plan", metavar="P", help="only this plan's finished tasks and their blockers"),
    flag("--draft", help="open it as a draft"),
    option("--base", metavar="BRANCH", help="what it is to be merged into (the repository's default branch)"),
    option(
        "--into",
        metavar="BRANCH",
        help=f"the branch that work has landed on ({DEFAULT_BRANCH})",
    ),
)
def pr_(call: Call) -> None:
    """Push the landed work, and open or update its pull request.

    With tasks or a plan, they go on a branch of their own, which is checked again.
    """
    from ...forge import api
    from ...forge.pull_requests import PullRequests

    args, context = call.args, _as_person(call)
    with api.opened(context) as forge:
        done = PullRequests(context, forge).publish(
            args.into or ownership.usual_name(call.context),
            args.references,
            args.plan,
            args.base,
            draft=args.draft,
        )
    if done.others:
        warn(
            f"It also has {counted(len(done.others), 'commit')} from no task, such as your own: {some(done.others)}."
        )
    verb = "Opened" if done.created else "Updated"
    call.answer(done.to_json(), f"{verb} {done.pull.url} with {counted(len(done.tasks), 'task')}.")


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
