"""The executor that runs each program in a sandbox of its own."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from threading import Event

from ...config import settings as settings_file
from ...config.project import Project, state_home
from ...system import private_folders, process
from ...system.files import remove_tree
from ...system.process import Ending
from .. import grants
from ..executor import Place, Program, environment_for
from . import network, project_view, toolchains
from .home import Home
from .mounts import Kind, Mount, Mounts, arguments, is_within, is_within_any, reaching
from .support import ISOLATION, Support

MARK = "PUNCHLIST_SANDBOXED"  # set inside, to the project's folder
_NAMED = "/run/punchlist/named"  # has the checkout's files that a command names, and the clone lacks
_TEMPORARY = ("TMPDIR", "XDG_RUNTIME_DIR")
_LEADING_OUT = ("GIT_CONFIG_GLOBAL", settings_file.DATABASE_VARIABLE)
_OWN_FAULT = b"bwrap: ", b"nsenter: "


class Sandbox:
    is_sandbox = True

    def __init__(self, project: Project, place: Place, support: Support) -> None:
        self._project, self._place, self._support = project, place, support
        self._settings = project.settings.sandbox
        self.folder = project.root if place.clone else place.folder
        inherited = environment_for(self._settings.env, self.folder)
        self.environment = {name: value for name, value in inherited.items() if name not in _LEADING_OUT}
        self.environment |= {MARK: self.folder, **place.variables}

    def find(self, name: str) -> str | None:
        if not os.path.dirname(name):
            return shutil.which(name, path=self.environment["PATH"])
        inside = os.path.normpath(os.path.join(self.folder, name))
        return inside if shutil.which(self._in_clone(inside)) or shutil.which(inside) else None

    def run(self, program: Program, output: Callable[[bytes], None], cancel: Event | None = None) -> Ending:
        first = bytearray()

        def printed(data: bytes) -> None:
            first.extend(data[: max(500 - len(first), 0)])
            output(data)

        with contextlib.ExitStack() as stack:
            os.makedirs(self._place.scratch, mode=0o700, exist_ok=True)
            stack.callback(remove_tree, scratch := tempfile.mkdtemp(dir=self._place.scratch))
            home = Home(scratch, program.access.cli_files, stack)
            mounts = self._mounts(program, home.mounts)
            if self._place.repository:
                home.write(os.path.join(home.path, ".gitconfig"), self._place.repository.global_settings)
            entering, isolation = stack.enter_context(self._network(program, mounts, scratch))
            command = self._command(program, mounts)
            ordered = mounts.ordered()
            stack.enter_context(self._tidied_after(ordered))
            variables = {**self.environment, **program.variables}
            if program.access.sees_checkout and self._place.repository:
                variables["PUNCHLIST_MAIN"] = os.path.join(
                    project_view.MAIN, self._place.repository.prefix
                ).rstrip("/")

            def gives_up() -> bool:
                home.share_logins()
                return program.gives_up()

            ending = process.run(
                [
                    *(*entering, self._support.bwrap, *ISOLATION, *isolation),
                    *arguments([m for m in ordered if m.path == "/"], has_overlays=False),
                    *("--proc", "/proc", "--dev", "/dev"),
                    *arguments(
                        [m for m in ordered if m.path != "/"], has_overlays=self._support.has_overlays
                    ),
                    *("--chdir", self.folder, "--", *command),
                ],
                cwd=self._place.folder,
                env=variables,
                output=printed,
                stdin=program.stdin,
                timeout=program.timeout,
                stall_timeout=program.stall_timeout,
                may_be_silent=program.may_be_silent,
                cancel=cancel,
                gives_up=gives_up,
                grace=program.grace,
                is_wrapper=True,
                tag=self._place.tag,
            )
        if ending == 1 and first.startswith(_OWN_FAULT) and first.count(b"\n") == 1:
            if b"execvp" in first:
                return 127  # as a shell says that a program is missing
            raise OSError(f"The sandbox cannot start: {first.decode(errors='replace').strip()}")
        return ending

    def advice(self, program: Program, output: str) -> str:
        mounts = cache(
            lambda: self._mounts(program, [Mount("empty", os.path.realpath(os.path.expanduser("~")))])
        )
        has_own_network = not (self._settings.network and self._support.why_shared_network)
        return grants.joined(
            grants.about_variables({**self.environment, **program.variables}, output),
            grants.about_paths(self.folder, lambda path: self._access_to(mounts(), path), output),
            grants.about_ports(self._ports(program), output) if has_own_network else [],
            [] if self._settings.network else grants.about_network(output),
        )

    def _access_to(self, mounts: Mounts, path: str) -> str | None:
        """How a program saw this path of the host. It is "write" wherever no grant would help."""
        if not mounts.is_grantable(path, besides=self.folder) or is_within_any(path, self._closed()):
            return "write"
        repository, mount = self._place.repository, mounts.above(os.path.realpath(path))
        if not (repository and self._place.clone and is_within(path, repository.top)):
            return mount.kind if mount and mounts.shows(path) else None
        if os.path.lexists(self._in_clone(path)) or not repository.ignores(
            os.path.relpath(path, repository.top)
        ):
            return "write"
        mount = mounts.above(path)
        return mount.kind if mount and mount.source != self._place.clone else None

    def _in_clone(self, path: str) -> str:
        """The host's path of what the programs see at this one."""
        clone, repository = self._place.clone, self._place.repository
        if clone and repository and is_within(path, repository.top):
            return clone + path.removeprefix(repository.top)
        return path

    def _closed(self) -> list[str]:
        """What no grant opens, besides the checkout. A file of settings may be a link to some other place."""
        project, repository, personal = self._project, self._place.repository, settings_file.personal_path()
        settings = (personal, os.path.join(project.settings_folder, settings_file.NAME))
        return [
            *(project.folder, state_home(), os.path.dirname(personal), *filter(os.path.exists, settings)),
            *private_folders.paths(),
            *([repository.git_folder] if repository else []),
        ]

    def _mounts(self, program: Program, home: Sequence[Mount]) -> Mounts:
        project, place, repository = self._project, self._place, self._place.repository
        access, closed = program.access, self._closed()
        checkouts = [project.root, *([repository.top, *repository.checkouts] if repository else [])]
        mounts = Mounts([*checkouts, *closed, *toolchains.system_secrets()])
        temporary = ("/tmp", "/var/tmp", *(self.environment.get(name, "") for name in _TEMPORARY))
        mounts.add(*(Mount("empty", os.path.realpath(path)) for path in temporary if os.path.isabs(path)))
        mounts.grant(toolchains.of_machine(self.environment))
        granted: dict[Kind, list[str]] = {
            "read": self._whole(self._settings.read),
            "write": self._whole(self._settings.write),
        }
        named = (each for path in self._named(program) for each in toolchains.of_program(path))
        mounts.grant(each for each in named if not is_within_any(each.path, granted["write"]))
        mounts.add(*home)
        if place.caches and self._support.has_overlays:
            mounts.grant(toolchains.stand_in_caches(self.environment, place.caches, fills=place.fills_caches))
        mounts.grant(reaching(os.path.expanduser("~"))[:-1])
        if place.clone and repository:
            mounts.add(*project_view.in_clone(place, repository, dependencies=access.sees_dependencies))
            mounts.add(*(project_view.main_checkout(project, repository) if access.sees_checkout else ()))
        else:
            mounts.add(*project_view.in_checkout(project, place.folder, repository))
        for kind, paths in granted.items():
            mounts.grant(each for path in paths for each in reaching(path, kind))
            if place.clone and repository:
                inside = (path for path in paths if is_within(path, repository.top))
                mounts.add(*project_view.granted_inside(inside, kind, place, repository, closed))
        mounts.add(*(Mount("write", path, path) for path in map(os.path.realpath, access.folders)))
        return mounts

    def _whole(self, paths: Sequence[str]) -> list[str]:
        return [
            os.path.normpath(os.path.join(self._project.root, os.path.expanduser(each))) for each in paths
        ]

    def _named(self, program: Program) -> list[str]:
        """The files that the settings name in the command, by whole paths."""
        words = (os.path.expanduser(os.path.expandvars(word)) for word in program.access.named)
        return [word for word in words if os.path.isabs(word) and os.path.isfile(word)]

    def _command(self, program: Program, mounts: Mounts) -> list[str]:
        if isinstance(program.command, str):
            return ["/bin/sh", "-c", program.command]
        moved = {}
        for number, path in enumerate(self._named(program)):
            mount = mounts.above(path)
            if mount and mount.source == self._place.clone and not os.path.lexists(self._in_clone(path)):
                moved[path] = f"{_NAMED}/{number}/{os.path.basename(path)}"
                mounts.add(Mount("read", moved[path], path))
        return [moved.get(word, word) for word in program.command]

    def _ports(self, program: Program) -> set[int]:
        proxies = (
            value for name, value in self.environment.items() if re.fullmatch(r"(?i)(https?|all)_proxy", name)
        )
        return {
            *self._settings.ports,
            *program.access.ports,
            *grants.loopback_ports(proxies if self._settings.network else ()),
        }

    @contextlib.contextmanager
    def _network(
        self, program: Program, mounts: Mounts, scratch: str
    ) -> Iterator[tuple[list[str], list[str]]]:
        """Gives what goes before bubblewrap's name, and its options."""
        ports, outward = self._ports(program), self._settings.network
        if outward and self._support.why_shared_network:
            mounts.grant(reaching(network.RESOLVER))
            yield [], []
        elif not (outward or ports):
            yield [], ["--unshare-net"]
        else:
            if outward and (found := reaching(network.RESOLVER)):
                Path(ours := os.path.join(scratch, "resolv.conf")).write_text(network.resolver_settings())
                mounts.add(*found[:-1], Mount("read", found[-1].path, ours))
            with network.borrowed(self._support.bwrap, ports, outward=outward) as entering:
                yield entering, []

    @contextlib.contextmanager
    def _tidied_after(self, mounts: Sequence[Mount]) -> Iterator[None]:
        """A mount needs a file or a folder to lie on. Those that bubblewrap makes in the clone are no part of the work."""
        places = (
            self._in_clone(each.path) for each in reversed(mounts) if self._in_clone(each.path) != each.path
        )
        made = [path for path in places if not os.path.lexists(path)]
        try:
            yield
        finally:
            for path in made:
                with contextlib.suppress(OSError):
                    if os.path.realpath(path) == path:
                        os.rmdir(path) if os.path.isdir(path) else os.remove(path)
