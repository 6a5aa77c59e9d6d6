"""Work that several hosts share through a git remote, and keeping a second host out where there is none."""

import math
import os
import time
from collections.abc import Callable, Iterator
from threading import Event
from typing import TypeVar

from ..config.git_layout import text_of
from ..execution.agent_work import DROPPED_REFS, WORK_REFS, task_of_ref, work_ref
from ..git import merged
from ..git.remote import copy_of
from ..model import faults
from ..model.errors import Code, Refused
from ..model.submission import intent_ref
from ..system import retry
from ..system.files import write_atomically
from ..workers import registry
from . import submissions
from .landing_branch import LandingBranch

T = TypeVar("T")

_PRUNE_EVERY = 30.0  # seconds
_REFS_IN_ONE_PUSH = 100


class Hosts:
    def __init__(self, branch: LandingBranch) -> None:
        self._context = branch.context.without_board()
        self._repository = branch.repository
        self._branch = branch
        self._pruned_at = time.monotonic()
        self._untidy = ""  # why the last try to tidy failed
        self.clone: str | None = None

    def join(self, worker: str) -> None:
        """Without a remote, one host's branch would lack what another has landed."""
        if self._branch.remote:
            self._branch.remote.require_known()
        if not self._context.engine.database.remote:
            return
        self.clone = self._own_name()
        if not self._branch.remote and any(self._missing_work(self.clone)):
            raise _second_host("has landed or submitted work that this repository lacks")
        if other := registry.register_clone(self._context, worker, self.clone, alone=not self._branch.remote):
            raise _second_host(f"is landing work right now, on {other.host}")

    def publish(self, task_id: str, commit: str, *, endless: bool = False, stop: Event | None = None) -> None:
        """Push saved work, unless it has a secret. With `stop`, a remote that is down is waited for."""
        if (remote := self._branch.remote) and not self._repository.has_secret(commit):
            ref = work_ref(self._context.space, task_id, commit)
            self.retrying(lambda: remote.push({ref: commit}), stop, endless=endless)

    def retrying(self, call: Callable[[], T], stop: Event | None, *, endless: bool) -> T:
        """Make a call that needs the remote. With `stop`, it is made again when git fails."""

        def pause(refusal: Refused, tries: int) -> float | None:
            may_pass = (
                self._branch.remote and refusal.code == Code.GIT_FAILED and (endless or tries < faults.TRIES)
            )
            if not (stop and may_pass):
                return None
            seconds = faults.pause_after(tries)
            self._context.engine.warn(f"{refusal.message}\nTrying again in {math.ceil(seconds)} s.")
            return seconds

        return retry.retrying(call, Refused, pause, stop)

    def tidy(self, *, now: bool = False) -> None:
        """As of the last fetch, push the work that the remote lacks, and delete our refs that nobody needs there."""
        if not self._branch.remote or not (now or time.monotonic() > self._pruned_at + _PRUNE_EVERY):
            return
        self._pruned_at = time.monotonic()
        ours, theirs = self._wanted(WORK_REFS), self._wanted(copy_of(WORK_REFS))
        updates: dict[str, str | None] = {ref: None for ref, commit in theirs.items() if not commit}
        missing = {ref: commit for ref, commit in ours.items() if commit and ref not in theirs}
        updates |= {ref: commit for ref, commit in missing.items() if not self._repository.has_secret(commit)}
        updates |= dict.fromkeys(self._stale_intents())
        listed = list(updates.items())
        for start in range(0, len(listed), _REFS_IN_ONE_PUSH):
            try:
                self._branch.remote.push(dict(listed[start : start + _REFS_IN_ONE_PUSH]))
            except Refused as refusal:  # no landing depends on these refs
                if refusal.message != self._untidy:
                    self._context.engine.warn(f"Saved work was not pushed or pruned. {refusal.message}")
                self._untidy = refusal.message
                break
        self._drop_refs([ref for ref, commit in ours.items() if not commit])

    def _wanted(self, prefix: str) -> dict[str, str | None]:
        """This space's work refs under the prefix, by their shared names. One that nobody needs maps to None."""
        refs = {
            WORK_REFS + ref.removeprefix(prefix): commit
            for ref, commit in self._repository.refs_under(prefix).items()
        }
        saved = {
            ref: (task, commit)
            for ref, commit in refs.items()
            if (task := task_of_ref(self._context.space, ref))
        }
        wanted = submissions.is_wanted(self._context, saved.values())
        return {ref: refs[ref] if keep else None for ref, keep in zip(saved, wanted, strict=True)}

    def _stale_intents(self) -> list[str]:
        """A crash leaves one. Should it be a live one after all, its batch is only stacked again."""
        prefix = copy_of(intent_ref(""))
        there = {ref.removeprefix(prefix) for ref in self._repository.refs_under(prefix)}
        if not there or registry.has_queue_leader(self._context, self._branch.name):
            return []
        return [intent_ref(intent) for intent in there]

    def _drop_refs(self, refs: list[str]) -> None:
        """Another host has landed this work or gone on from it. What did not land as it is stays under a ref."""
        commits = self._repository.refs_under(WORK_REFS) if refs else {}
        landed = submissions.heads(
            self._context, {task_of_ref(self._context.space, ref) or "" for ref in refs}
        )
        kept = (ref for ref in refs if ref in commits and commits[ref] not in landed)
        if refs:
            self._repository.update_refs(
                *(f"update {DROPPED_REFS}{ref.removeprefix(WORK_REFS)} {commits[ref]}" for ref in kept),
                *(f"delete {ref}" for ref in refs),
            )

    def _missing_work(self, clone: str) -> Iterator[bool]:
        repository = self._repository
        for each in submissions.latest_of_others(self._context, clone):
            is_here = repository.has(each.head if each.is_open else each.commit or "")
            yield not is_here and (
                each.is_open or each.task not in merged.tasks_named_in_history(repository.root)
            )

    def _own_name(self) -> str:
        """Random, since hosts can share a name and a path."""
        project = self._context.project
        with self._context.engine.lock:
            if not text_of(project.in_folder("clone")):
                write_atomically(project.in_folder("clone"), [os.urandom(8).hex().encode()])
        return text_of(project.in_folder("clone"))


def _second_host(what: str) -> Refused:
    return Refused(
        Code.SECOND_HOST,
        f'Another host {what}. To land from several hosts, add remote = "origin" under [queue] in punchlist.toml, '
        "on each of them.",
    )
