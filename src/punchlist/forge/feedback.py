"""What CI and people have said of a pull request. It instructs an agent, so only writers and the named bots count."""

import contextlib
import re
from collections.abc import Callable, Iterator

from ..landing.reviews import Remark
from ..model import fields
from ..model.errors import Refused
from ..model.forge import OUR_MARK, as_shown
from .api import Forge, Json, login
from .client import Forbidden
from .pull_request_records import Feedback

_LOG_KEPT = 6_000  # bytes
_FAILED = (
    "failure",
    "timed_out",
    "cancelled",
    "startup_failure",
)  # a job of Actions that times out is cancelled
_REQUESTS = ("CHANGES_REQUESTED", "REQUEST_CHANGES")
_COMMENTS = ("COMMENTED", "COMMENT")  # all that a pull request's own author can give
NO_CHECKS = "The token may not read check runs, so their failures are not seen. A classic token, or `gh auth token`, can."


class Ci:
    """How each check stands on one commit, by its latest run."""

    def __init__(self, forge: Forge, commit: str) -> None:
        self._forge, self._commit = forge, commit
        self._statuses = forge.optional(f"/commits/{commit}/status", "statuses")
        self.notice = ""
        try:
            runs = forge.optional(f"/commits/{commit}/check-runs", "check_runs") if forge.is_github else []
        except Forbidden:
            runs, self.notice = [], NO_CHECKS
        self._runs = {run["name"]: run for run in sorted(runs, key=lambda run: run.get("id", 0))}

    def failures(self, is_known: Callable[[str], bool]) -> Iterator[Feedback]:
        for status in self._statuses:
            identity = f"status {self._commit} {status['context']}"
            if _state(status) in ("failure", "error") and not is_known(identity):
                yield Feedback(
                    identity,
                    _lines(
                        f"CI failed: {status['context']}", status.get("description"), status.get("target_url")
                    ),
                )
        for name, run in self._runs.items():
            identity, output = f"check {self._commit} {name}", run.get("output") or {}
            if run.get("conclusion") in _FAILED and not is_known(identity):
                heading = "CI timed out or was cancelled" if run["conclusion"] == "cancelled" else "CI failed"
                said = (output.get(part) for part in ("title", "summary", "text"))
                yield Feedback(
                    identity, _lines(f"{heading}: {name}", *said, run.get("html_url"), self._log_of(run))
                )

    def green(self) -> set[str]:
        """The identities that these checks would have as failures."""
        statuses = (
            f"status {self._commit} {each['context']}" for each in self._statuses if _state(each) == "success"
        )
        return {
            *statuses,
            *(
                f"check {self._commit} {name}"
                for name, run in self._runs.items()
                if run.get("conclusion") == "success"
            ),
        }

    def _log_of(self, run: Json) -> str:
        """A job of GitHub Actions has the id of its check run. Its log goes on after the error, with its clean-up."""
        if (run.get("app") or {}).get("slug") == "github-actions":
            with contextlib.suppress(Refused):  # the token may not read logs, and they expire
                log = re.sub(r"(?m)^\S+Z ", "", self._forge.client.text(f"/actions/jobs/{run['id']}/logs"))
                return fields.tail(
                    log[: log.rfind("##[error]") + 300] if "##[error]" in log else log, _LOG_KEPT
                )
        return ""


def of_people(forge: Forge, number: int, is_known: Callable[[str], bool]) -> Iterator[Feedback]:
    """Reviews and comments that still stand: not dismissed, and not followed by their author's approval."""
    reviews, repo = forge.client.all(f"/pulls/{number}/reviews"), forge.settings.repo
    approvals = {login(review): review for review in reviews if review["state"] == "APPROVED"}
    for review in reviews:
        identity, author = f"review {repo} {review['id']}", login(review)
        stands = not review.get("dismissed") and review["id"] > approvals.get(author, {}).get("id", 0)
        if (
            review["state"] in (*_REQUESTS, *_COMMENTS)
            and stands
            and not is_known(identity)
            and _counts(forge, review)
        ):
            words, remarks = as_shown(review.get("body")), list(_remarks(forge, number, review["id"], author))
            if words or remarks or review["state"] in _REQUESTS:
                verb = "requested changes" if review["state"] in _REQUESTS else "commented"
                yield Feedback(identity, _lines(f"{author} {verb}.", words), remarks)
    for comment in forge.optional(f"/issues/{number}/comments"):
        identity, author = f"comment {repo} {comment['id']}", login(comment)
        stands = str(comment.get("created_at")) > str(approvals.get(author, {}).get("submitted_at") or "")
        if (
            stands
            and (words := as_shown(comment.get("body")))
            and not is_known(identity)
            and _counts(forge, comment)
        ):
            yield Feedback(identity, _lines(f"{author} commented.", words))


def _counts(forge: Forge, said: Json) -> bool:
    """A bot counts only if it is named, with or without its ending, even where it may write."""
    author, bots = login(said), {name.casefold() for name in forge.settings.bots}
    is_bot = author.endswith("[bot]") or (said.get("user") or {}).get("type") == "Bot"
    if OUR_MARK in (said.get("body") or ""):
        return False
    is_named = not bots.isdisjoint({author.casefold(), author.casefold().removesuffix("[bot]")})
    return is_named or (not is_bot and forge.can_write(author))


def _remarks(forge: Forge, number: int, review: int, author: str) -> Iterator[Remark]:
    if forge.is_github:
        found = [
            each
            for each in forge.client.all(f"/pulls/{number}/comments")
            if each.get("pull_request_review_id") == review
        ]
    else:
        found = forge.client.get(f"/pulls/{number}/reviews/{review}/comments")
    for each in found:
        names = ("line", "original_line") if forge.is_github else ("position", "original_position")
        if line := each.get(names[0]) or each.get(names[1]):
            yield Remark(f"{author}: {as_shown(each['body'])}", each["path"], line)
        else:
            yield Remark(f"{author}, on {each['path']}: {as_shown(each['body'])}")


def _state(status: Json) -> object:
    return status.get("state", status.get("status"))


def _lines(*parts: object) -> str:
    return "\n".join(str(part) for part in parts if part)
