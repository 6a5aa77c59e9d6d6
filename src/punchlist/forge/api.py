"""What Punchlist asks of a forge. Where GitHub's and Gitea's endpoints differ, that is said here."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from threading import Event
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import quote

from ..config.schema import ForgeSettings
from ..model.errors import Code, NotFound, Refused
from ..system.retry import retrying
from ..tasks.context import Context
from . import pull_request_records, settings
from .client import Client, Forbidden

Json = dict[str, Any]
T = TypeVar("T")
_TRIES_AFTER_A_PUSH = 6


class Happening(NamedTuple):
    at: datetime
    kind: Literal["labelled", "edited", "reopened", "other"]  # labelled with our label
    user: str


@contextlib.contextmanager
def opened(context: Context) -> Iterator["Forge"]:
    found = settings.of_project(context.project)
    settings.require_confirmed(context.project, found)
    cache = context.project.in_folder("forge")
    with contextlib.closing(
        Client(found, settings.token(found), cache, context.engine.warn, context.cancel or Event())
    ) as client:
        try:
            forge = Forge(found, client, settings.repo_of_remote(context.project, found.remote))
            pull_request_records.rename_repos(
                context, forge.other_names(pull_request_records.repos(context)), forge.settings.repo
            )
            yield forge
        except (KeyError, TypeError) as error:
            raise Refused(
                Code.FORGE_FAILED,
                f"{found.url} does not answer as {found.kind} does ({error!r}). Check [forge].",
            ) from error


def login(record: Json, key: str = "user") -> str:
    """Nothing, for a user who was deleted."""
    return str((record.get(key) or {}).get("login") or "")


class Forge:
    def __init__(self, found: ForgeSettings, client: Client, pushed_to: str | None) -> None:
        """`pushed_to` is the repository of the git remote. A repository that was renamed goes by its new name."""
        self.client = client
        self.settings = found
        with contextlib.suppress(NotFound):  # the call that needs the repository says so
            self.settings = found._replace(repo=self._repository.get("full_name") or found.repo)
        client.move_to(self.settings.repo)
        self._pushed_to = None if pushed_to == found.repo else pushed_to
        self.is_github = found.kind == "github"
        self._writers: dict[str, bool] = {}

    @cached_property
    def _repository(self) -> Json:
        found: Json = self.client.get("")
        return found

    @cached_property
    def fork_owner(self) -> str | None:
        """If branches are pushed to a fork of the repository."""
        with contextlib.suppress(NotFound):
            pushed = self.client.repository(self._pushed_to) if self._pushed_to else {}
            if pushed.get("fork") and pushed["full_name"] != self.settings.repo:
                return str(pushed["full_name"].partition("/")[0])
        return None

    @property
    def clone_url(self) -> str:
        """It is the forge's word, so it must not pass for an option or a command of git's."""
        return url if re.match(r"https?://", url := str(self._repository["clone_url"])) else ""

    @property
    def parent(self) -> str | None:
        """If the repository is itself a fork."""
        return (self._repository.get("parent") or {}).get("full_name")

    def other_names(self, repos: Iterable[str]) -> Iterator[str]:
        """Those of these names that this repository once had."""
        for repo in set(repos) - {self.settings.repo}:
            with contextlib.suppress(NotFound, Forbidden):
                if self.client.repository(repo).get("full_name") == self.settings.repo:
                    yield repo

    def default_branch(self) -> str:
        return str(self._repository["default_branch"])

    def can_write(self, user: str) -> bool:
        if user not in self._writers:
            self._writers[user] = bool(user) and self._may_write(user)
        return self._writers[user]

    def _may_write(self, user: str) -> bool:
        if not (self.is_github or self._repository["permissions"]["admin"]):
            # Gitea tells only an admin of another user's permission, and anyone who can be assigned.
            return any(each["login"] == user for each in self.client.get("/assignees"))
        try:
            found = self.client.get(f"/collaborators/{quote(user, safe='')}/permission")
        except NotFound:
            return False
        return bool({found.get("permission"), found.get("role_name")} & {"owner", "admin", "write"})

    def pull(self, number: int) -> Json:
        found: Json = self.client.get(f"/pulls/{number}")
        return found

    def open_pull_of(self, branch: str) -> Json | None:
        owner = (self.fork_owner or self.settings.repo.partition("/")[0]).lower()
        for pull in _after_a_push(lambda: self.client.all("/pulls", state="open")):
            its_owner = (pull["head"].get("repo") or {}).get("full_name", "").partition("/")[0]
            if pull["head"]["ref"] == branch and its_owner.lower() == owner:
                return dict(pull)
        return None

    def create_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Json:
        document: Json = {
            "head": f"{self.fork_owner}:{branch}" if self.fork_owner else branch,
            "base": base,
            "title": title,
            "body": body,
        }
        if draft:
            document |= {"draft": True} if self.is_github else {"title": f"WIP: {title}"}
        found: Json = _after_a_push(lambda: self.client.send("POST", "/pulls", document))
        return found

    def edit_pull(self, pull: Json, **wanted: str | None) -> None:
        """Change those of its `base`, `title` and `body` that are given, and differ."""
        now = pull | {"base": (pull.get("base") or {}).get("ref")}
        if changes := {
            name: value for name, value in wanted.items() if value is not None and value != now.get(name)
        }:
            self.client.send("PATCH", f"/pulls/{pull['number']}", changes)

    def labelled_issues(self) -> list[Json]:
        """GitHub lists pull requests too, and Gitea lists every issue for a label that does not exist."""
        only_issues = {} if self.is_github else {"type": "issues"}  # to GitHub, that names a type such as Bug
        listed = self.client.all("/issues", "", state="open", labels=self.settings.label, **only_issues)
        found = {
            each["number"]: each for each in listed if not each.get("pull_request") and self.has_label(each)
        }
        return [found[number] for number in sorted(found)]

    def has_label(self, issue: Json) -> bool:
        return any(
            label["name"].casefold() == self.settings.label.casefold() for label in issue.get("labels") or ()
        )

    def open_issue(self, number: int) -> Json | None:
        try:
            issue: Json = self.client.get(f"/issues/{number}")
        except NotFound:
            return None
        return issue if issue["state"] == "open" else None

    def knows_label(self) -> bool:
        return self.has_label({"labels": self.client.all("/labels")})

    def comments(self, issue: Json) -> list[Json]:
        return self.client.all(f"/issues/{issue['number']}/comments") if issue.get("comments") else []

    def happenings(self, issue: Json) -> list[Happening]:
        """Its events and comments, oldest first. An edit of its body need not be among them."""
        path = f"/issues/{issue['number']}"
        if self.is_github:
            records = [*self.client.all(f"{path}/events"), *self.comments(issue)]
        else:
            records = self.client.all(f"{path}/timeline")
        return sorted(map(self._happening, records))

    def _happening(self, record: Json) -> Happening:
        at, user = datetime.fromisoformat(record["created_at"]), login(record, "actor") or login(record)
        name = record.get("event") or record.get("type")
        adds_label = name == "labeled" or (name == "label" and record["body"] == "1")
        if adds_label and record.get("label") and self.has_label({"labels": [record["label"]]}):
            return Happening(at, "labelled", user)
        if name in ("reopened", "reopen"):
            return Happening(at, "reopened", user)
        return Happening(at, "edited" if name in ("edited", "renamed", "change_title") else "other", user)

    def blockers(self, issue: Json) -> tuple[int, ...]:
        if self.is_github and not (issue.get("issue_dependencies_summary") or {}).get("total_blocked_by"):
            return ()
        path = f"/issues/{issue['number']}/dependencies"
        return self._numbers(f"{path}/blocked_by" if self.is_github else path)

    def children(self, issue: Json) -> tuple[int, ...]:
        has_any = self.is_github and (issue.get("sub_issues_summary") or {}).get("total")
        return self._numbers(f"/issues/{issue['number']}/sub_issues") if has_any else ()

    def _numbers(self, path: str) -> tuple[int, ...]:
        """Of the listed issues that are in this repository."""
        ours = f"/{self.settings.repo}/issues/".lower()
        return tuple(each["number"] for each in self.optional(path) if ours in each["html_url"].lower())

    def optional(self, path: str, within: str = "") -> list[Json]:
        """For what a forge may lack, or a repository may have turned off."""
        try:
            return self.client.all(path, within)
        except NotFound:
            return []


def _after_a_push(call: Callable[[], T]) -> T:
    """Gitea takes a push in after it has answered, and until then knows neither the branch nor any pull request."""
    return retrying(
        call, NotFound, lambda _, tries: tries / 2 if tries < _TRIES_AFTER_A_PUSH else None, Event()
    )
