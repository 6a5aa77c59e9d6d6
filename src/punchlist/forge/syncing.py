"""One sync with the forge, and repeating it beside a dispatcher."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..landing import ownership
from ..model.errors import Code, PunchlistError, Refused
from ..system import threads
from ..tasks.context import Context
from . import api, issues, pull_request_records, settings
from .issues import Taken
from .pull_requests import Followed, PullRequests


class Synced(NamedTuple):
    issues: Taken
    pulls: list[Followed]
    errors: list[str]  # of single pull requests

    @property
    def notices(self) -> list[str]:
        return [*self.issues.notices, *dict.fromkeys(each.notice for each in self.pulls if each.notice)]

    def to_json(self) -> dict[str, Any]:
        return {
            "added": [task.to_json() for task in self.issues.added],
            "updated": [task.to_json() for task in self.issues.updated],
            "pull_requests": [each.pull.to_json() | {"changed": bool(each.news)} for each in self.pulls],
            "notices": self.notices,
            "errors": self.errors,
        }


def sync(context: Context, *, with_issues: bool = True, feedback: bool = True, opens: bool = False) -> Synced:
    with api.opened(context) as forge:
        pulls, followed, errors = PullRequests(context, forge), [], []
        for pull in pull_request_records.open_ones(context):
            try:
                followed.append(pulls.follow(pull, feedback=feedback))
            except Refused as refusal:
                errors.append(f"The pull request from {pull.branch} was not followed. {refusal}")
        stacks = {each.pull.source for each in followed if each.pull.trunk} | (
            {ownership.usual_name(context)} if opens else set()
        )
        for source in sorted(stacks) if feedback else ():
            try:
                layers, failures = pulls.publish_each(source, None, opens=opens)
            except Refused as refusal:
                layers, failures = [], [] if refusal.code == Code.NOT_LANDED else [refusal.message]
            changed = {each.pull.branch: Followed(each.pull, each.news) for each in layers if each.news}
            followed = [
                *(each for each in followed if each.news or each.notice or each.pull.branch not in changed),
                *changed.values(),
            ]
            errors += failures
        return Synced(
            issues.import_labelled(context, forge) if with_issues else Taken([], [], []), followed, errors
        )


@contextlib.contextmanager
def beside_dispatch(context: Context, *, watch: bool) -> Iterator[None]:
    """Any dispatch starts from a base that was merged. One that watches also takes feedback, and issues under `[forge]`."""
    interval = settings.as_given(context.project.settings).interval
    already_warned: set[str] = set()
    with_issues = watch and any(keys[0] == "forge" and keys[1:] for keys in context.project.settings.given)

    def once(context: Context) -> None:
        try:
            if not (with_issues or pull_request_records.open_ones(context)):
                return
            synced = sync(
                context,
                with_issues=with_issues,
                feedback=watch,
                opens=watch and context.project.settings.forge.each,
            )
            warnings = {*synced.errors, *synced.notices}
        except (PunchlistError, OSError) as error:
            warnings = {f"The forge was not synced. {error}"}
        if context.cancel and context.cancel.is_set():
            return
        for text in sorted(warnings - already_warned):
            context.engine.warn(text)
        already_warned.clear()
        already_warned.update(warnings)

    once(context)
    if not watch:
        yield
        return
    with threads.repeating(lambda ended: once(context.with_cancel(ended)), lambda: interval):
        yield
