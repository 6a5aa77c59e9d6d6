"""The folders in which agents work and checks run. They are cleaned and reused."""

import contextlib
import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, get_args

from ..config.clones_folder import SESSIONS
from ..config.git_layout import CLONE_STATE, text_of
from ..config.project import Project
from ..config.schema import Settings
from ..git import clones, disarming
from ..git.checkout import Checkout
from ..git.repository import Repository
from ..model.errors import Code, Refused
from ..system import locks, process
from ..system.files import remove_tree, write_atomically
from . import executors, untracked
from .executor import Executor, Place, from_settings
from .setup_needs import needs_checkout

Kind = Literal["run", "review", "check", "merge"]
_SETUP_OUTPUT_KEPT = 2_000  # bytes


@dataclass
class Assignment:
    """The work in an agent's folder. It is kept on disk, so that it can be saved after a crash."""

    space: str
    task: str
    run: int
    base: str  # the landing branch's tip, which the work stands on
    start: str  # the commit that the agent was given: the base, or the earlier work on top of it
    earlier: str | None = None  # the saved work that it came from
    saved: bool = False
    work: str | None = None  # once it is saved, the commit
    kept: bool = False  # the folder holds something that the commit does not, so it is not reused
    clone: list[str] = field(default_factory=list)  # the signature of its `.git`, as it was given
    # What `setup` did, which is not the agent's work:
    made: list[str] = field(default_factory=list)
    made_signatures: dict[str, list[str]] = field(default_factory=dict)  # to tell which the agent changed
    made_blobs: dict[str, str] = field(default_factory=dict)
    rewritten: dict[str, str] = field(default_factory=dict)  # each tracked file's blob, or "" if deleted
    submodules: dict[str, str] = field(default_factory=dict)  # the status of each

    def is_for(self, space: str, task_id: str) -> bool:
        return (self.space, self.task) == (space, task_id)

    @property
    def is_spare(self) -> bool:
        """Whether a ref has all of its work, so that the folder can be reused."""
        return self.saved and not self.kept


class Folder:
    """One folder, locked until `release`."""

    def __init__(self, folders: "Folders", name: str, lock: int) -> None:
        self._folders = folders
        self.repository = repository = folders.repository
        self.name = name
        self.top = os.path.join(folders.root, name)
        self.path = os.path.normpath(os.path.join(self.top, repository.prefix))  # the project's place in it
        self._state = self.top + CLONE_STATE
        self._lock = lock
        self.is_persons_own = False  # whether it has no agent's code
        self._own_tag = text_of(self._state, "tag")
        self.checkout = Checkout(
            repository, self.top, os.path.join(self._state, "git"), verbatim=name.startswith("merge")
        )
        self.assignment = assignment_of(self.top)

    def executor(self) -> Executor:
        # By these, the folder's next user and this worker's successor find what was left running.
        worker = self._folders.worker
        queue = "" if self.name.startswith(("run", "review")) else queue_tag(worker)
        tag = f"{worker} {self._own_tag} {queue}"
        place = Place(
            self.path,
            os.path.join(self._state, "scratch"),
            tag,
            self.repository,
            self.top,
            self._folders.objects,
            caches=os.path.join(self._folders.root, "caches"),
            fills_caches=self.is_persons_own,
        )
        return executors.at(self._folders.project(), place)

    @property
    def is_gone(self) -> bool:
        return _is_gone(self.top)

    def enter(self) -> bool:
        """End what an earlier user left running. False if some other process is still at work in the folder."""
        if self._own_tag:
            process.end_tagged(self._own_tag)
        if not self.name.startswith("merge") and process.is_in_use(self.top):
            return False
        self._own_tag = os.urandom(8).hex()
        with open(os.path.join(self._state, "tag"), "w", encoding="utf-8") as file:
            file.write(self._own_tag)
        if self.assignment and self.is_gone:
            self.record(None)  # or its work would seem to be the deletion of every file
        self.checkout.open()
        remove_tree(os.path.join(self._state, "scratch"))  # a crash may have left the copy of a login
        Path(self._state, "checkout").write_bytes(os.fsencode(self.repository.top))
        return True

    def release(self) -> None:
        """Call this once every process that was started here has ended."""
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(self._state, "tag"))
        os.close(self._lock)

    def record(self, assignment: Assignment | None) -> None:
        self.assignment = assignment
        write_atomically(
            os.path.join(self._state, "occupant.json"),
            [json.dumps(assignment and asdict(assignment)).encode()],
        )

    def check_out(self, commit: str, *, clean: bool = True) -> None:
        """Leave the commit's files and what `setup` made. Without `clean`, ignored files stay too."""
        for path in filter(self.checkout.is_reached_directly, self.checkout.submodules()):
            remove_tree(os.path.join(self.top, path))
        self.checkout.reset(commit)
        if clean and not untracked.remove_all_but(self.checkout, self.made_by_setup()):
            remove_tree(os.path.join(self._state, "setup.json"))

    def make_clone(self, branches: Mapping[str, str]) -> None:
        clones.make(self.top, self.repository, self.checkout.index, branches, self._folders.objects)
        borrowed = partial(clones.borrowed_as, repository=self.repository, objects=self._folders.objects)
        clones.fill_submodules(self.top, self.repository.top, self.checkout.submodules(), borrowed)
        os.makedirs(self.path, exist_ok=True)
        for path in self.repository.untracked().carried:
            theirs, ours = os.path.join(self.repository.top, path), os.path.join(self.top, path)
            if os.path.isfile(theirs) and os.path.realpath(ours) == ours and not os.path.exists(ours):
                os.makedirs(os.path.dirname(ours), exist_ok=True)
                shutil.copyfile(theirs, ours)

    def disarm(self) -> None:
        """Call this before git looks at what programs have left here."""
        if self.executor().is_sandbox and not self.is_gone:
            nested = [
                path
                for path in self.checkout.listed("ls-files", "--others", "--exclude-standard")
                if path.endswith("/")
            ]
            disarming.disarm(
                self.top, self.repository, self._folders.objects, [*self.checkout.submodules(), *nested]
            )

    def set_up(self, settings: Settings, cancel: threading.Event) -> str | None:
        """Run the `setup` command. Gives the cause if it fails."""
        if not (command := settings.dispatch.setup):
            return None
        before, made = untracked.listing(self.checkout), self.made_by_setup()
        executor, program = self.executor(), from_settings(command, timeout := settings.check_timeout)
        # One that installs must find its place empty. One that builds fails there, and needs what is installed.
        has_dependencies = executor.is_sandbox and self.repository.untracked().dependencies
        sees_checkout = executor.is_sandbox and needs_checkout(command, self.repository)
        for sees_dependencies in (False, True) if has_dependencies else (False,):
            output = process.Tail(_SETUP_OUTPUT_KEPT)
            access = program.access._replace(sees_checkout=sees_checkout, sees_dependencies=sees_dependencies)
            ending = executor.run(program._replace(access=access), output.add, cancel)
            if ending in (0, "stopped", "timeout"):
                break
        if ending == "stopped":
            raise Refused(Code.STOPPED, "The setup command was stopped.")
        after = untracked.listing(self.checkout).items()
        made = {path: seen for path, seen in after if path in made or before.get(path) != seen}
        write_atomically(
            os.path.join(self._state, "setup.json"), [json.dumps(made if ending == 0 else {}).encode()]
        )
        if ending == 0:
            return None
        return f"setup command {process.describe(ending, timeout)}: {output.text}{executor.advice(program, output.text)}"

    def remove(self) -> None:
        """Remove all but the lock's file, which another process may have opened."""
        remove_tree(self.top)
        for name in {*os.listdir(self._state)} - {"lock"}:
            remove_tree(os.path.join(self._state, name))

    def made_by_setup(self) -> untracked.Listing:
        made: untracked.Listing = json.loads(text_of(self._state, "setup.json") or "{}")
        return made


def queue_tag(worker: str) -> str:
    """Finds the checks of a worker's queue, and not its agents."""
    return f"queue-{worker}"


def assignment_of(top: str) -> Assignment | None:
    recorded = json.loads(text_of(top + CLONE_STATE, "occupant.json") or "null")
    return Assignment(**recorded) if recorded else None


def _is_gone(top: str) -> bool:
    """Whether someone has removed the folder, or all that was in it, `.git` too."""
    try:
        return not os.listdir(top)
    except (FileNotFoundError, NotADirectoryError):
        return True


class Folders:
    """Hands a folder to one user at a time, across all of this host's processes."""

    def __init__(
        self, project: Callable[[], Project], root: str, repository: Repository, worker: str
    ) -> None:
        self.project = project  # with the settings as they are now
        self.root = root
        self.repository = repository
        self.worker = worker
        self.objects = clones.link_objects(root, repository)

    def names(self, kind: Kind | None = None) -> list[str]:
        listed = os.listdir(self.root) if os.path.isdir(self.root) else []
        names = [name.removesuffix(CLONE_STATE) for name in listed if name.endswith(CLONE_STATE)]
        return sorted(
            (name for name in names if name.startswith(kind or "")), key=lambda name: (len(name), name)
        )

    def assignments(self) -> dict[str, Assignment]:
        """By the folder's name. They are read without its lock, so look again once you have that."""
        found = {name: assignment_of(os.path.join(self.root, name)) for name in self.names("run")}
        return {name: assignment for name, assignment in found.items() if assignment}

    def surplus(self, seconds: float) -> list[str]:
        """The folders that went unused for so long while another of their kind was used."""
        found = []
        for kind in get_args(Kind):
            tops = {name: os.path.join(self.root, name) for name in self.names(kind)}
            # Taking and releasing a folder both change its state.
            used = {
                name: os.path.getmtime(top + CLONE_STATE) for name, top in tops.items() if not _is_gone(top)
            }
            latest = max(used.values(), default=0)
            found += [name for name, at in used.items() if at < latest - seconds]
        return found

    def prune_sessions(self, days: int) -> None:
        """Remove the agents' conversations in which nothing was written for so long."""
        oldest = time.time() - days * 86_400
        for session in Path(self.root, SESSIONS).glob("*"):
            with contextlib.suppress(FileNotFoundError):  # a run is at work in it
                if all(path.lstat().st_mtime < oldest for path in (session, *session.rglob("*"))):
                    remove_tree(str(session))

    def try_take(self, name: str, wait: float = 0) -> Folder | None:
        """None if it is in use. `wait` is how many seconds to wait for its lock."""
        state = os.path.join(self.root, name + CLONE_STATE)
        os.makedirs(state, exist_ok=True)
        if (lock := locks.open_locked(os.path.join(state, "lock"), wait)) is None:
            return None
        with contextlib.ExitStack() as undo:
            undo.callback(os.close, lock)
            folder = Folder(self, name, lock)
            if not folder.enter():
                return None
            undo.pop_all()
        return folder

    def take_free(self, kind: Kind) -> Folder:
        """The first folder that is not in use and holds no unlanded work, or else a new one."""
        for number in count(1):
            name = f"{kind}-{number}"
            top = os.path.join(self.root, name)
            if assignment_of(top) and not _is_gone(top):
                continue  # to lock it even for a moment would keep its own task's run out
            if folder := self.try_take(name):
                if not folder.assignment:
                    return folder
                folder.release()
        raise AssertionError

    @contextlib.contextmanager
    def borrowed(self, kind: Kind) -> Iterator[Folder]:
        folder = self.take_free(kind)
        try:
            yield folder
        finally:
            folder.release()
