"""Finding the system, the toolchains and their caches: what a project needs to work as it does in its owner's shell."""

import contextlib
import glob
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from .mounts import Mount, is_within, reaching

_SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/sys",
    "/nix/store",
    "/snap",
    "/run/current-system",
)
# Only root can read these, and root may be who dispatches.
SYSTEM_SECRETS = (
    "/etc/shadow*",
    "/etc/gshadow*",
    "/etc/ssh/*_key",
    "/etc/ssl/private",
    "/etc/apt/auth.conf*",
    "/etc/sudoers*",
)
_CACHES = (
    *(".cache/pip", ".cache/uv", ".cache/pypoetry", ".cache/pre-commit", ".cache/ms-playwright"),
    *(".local/share/virtualenvs", ".local/share/hatch", ".local/share/uv/python"),
    *(
        ".npm/_cacache",
        ".cache/node",
        ".cache/pnpm",
        ".local/share/pnpm/store",
        ".cache/yarn",
        ".yarn/berry/cache",
    ),
    *(".bun/install/cache", ".cargo/registry", ".cargo/git", ".rustup", "go/pkg/mod", ".cache/go-build"),
    *(".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages", ".gem/ruby"),
)
_FILLED = (".cache/pip", ".cache/uv", ".npm/_cacache", ".cargo/registry", "go/pkg/mod", ".cache/go-build")
# These say which mirror or version to use. One that holds a login is left out.
_SETTINGS = (
    ".npmrc",
    ".yarnrc.yml",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/uv/uv.toml",
    ".cargo/config.toml",
    ".config/go/env",
    ".tool-versions",
    ".config/mise/config.toml",
)
_LOGIN = rb"(?i)token|password|auth|secret|://[^/\s]*@"
# For each variable that moves a toolchain's folder, the usual place of that in the home folder.
_MOVED = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_CONFIG_HOME": ".config",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "GOPATH": "go",
    "GOMODCACHE": "go/pkg/mod",
    "GOCACHE": ".cache/go-build",
    "UV_CACHE_DIR": ".cache/uv",
    "PIP_CACHE_DIR": ".cache/pip",
    "COREPACK_HOME": ".cache/node",
}
_NAMING = (
    r"JAVA_HOME|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|PLAYWRIGHT_BROWSERS_PATH"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT|CARGO_HTTP_CAINFO"
)
_MARKS_OF_A_PREFIX = ("pyvenv.cfg", "lib", "libexec", "pkg/tool")
_FOUND_FOR = 10  # seconds
_HUGE = ("/usr/bin", "/usr/sbin")  # their links lead nowhere else


def of_machine(environment: Mapping[str, str]) -> list[Mount]:
    """Looking for them is slow, so what was found serves for some seconds."""
    deciding = tuple(
        each for each in environment.items() if each[0] in ("PATH", *_MOVED) or re.fullmatch(_NAMING, each[0])
    )
    return _of_machine(deciding, os.path.expanduser("~"), time.monotonic() // _FOUND_FOR)


@lru_cache(8)
def _of_machine(variables: tuple[tuple[str, str], ...], home: str, period: float) -> list[Mount]:
    environment, home = dict(variables), os.path.realpath(home)
    named = tuple(value for name, value in environment.items() if re.fullmatch(_NAMING, name))
    caches = (mount for path in _in_home(_CACHES, home, environment) for mount in reaching(path, "copy"))
    settings = (
        path
        for path in _in_home(_SETTINGS, home, environment)
        if os.path.isfile(path) and not re.search(_LOGIN, Path(path).read_bytes())
    )
    return [
        *_programs(environment.get("PATH", ""), named, home, period // 6),
        *caches,
        *(m for path in settings for m in reaching(path)),
    ]


def stand_in_caches(environment: Mapping[str, str], folder: str, *, fills: bool) -> Iterator[Mount]:
    """Ours, for the caches that the person has none of. Or each check would download and build everything afresh."""
    home = os.path.realpath(os.path.expanduser("~"))
    for usual, path in zip(_FILLED, _in_home(_FILLED, home, environment), strict=True):
        ours = os.path.join(folder, usual)
        if os.path.exists(path) or not is_within(path := os.path.realpath(path), home):
            continue
        if fills:
            os.makedirs(ours, exist_ok=True)
            yield Mount("write", path, ours)
        elif os.path.isdir(ours) and os.listdir(ours):
            yield Mount("copy", path, ours)


@cache
def system_secrets() -> list[str]:
    return [path for pattern in SYSTEM_SECRETS for path in glob.glob(pattern)] if os.geteuid() == 0 else []


def of_program(path: str) -> list[Mount]:
    """A file, with the installation that it is part of, and that of its interpreter."""
    if not os.path.isfile(path):
        return []
    home = os.path.realpath(os.path.expanduser("~"))
    found = _with_installation(path, home)
    with contextlib.suppress(OSError), open(path, "rb") as file:
        if line := re.match(rb"#! ?(?!/usr/|/bin/)(/\S+)", file.read(300)):
            found += _with_installation(os.fsdecode(line[1]), home)
    return found


def of_environment(folder: str) -> list[Mount]:
    """The Python on which a virtual environment stands."""
    return _with_installation(
        os.path.join(folder, "bin", "python"), os.path.realpath(os.path.expanduser("~"))
    )


def _with_installation(path: str, home: str) -> list[Mount]:
    found = reaching(path)
    return found + [
        mount
        for each in found
        if not os.path.isdir(each.path)
        for mount in _installation(os.path.dirname(each.path), home)
    ]


def _in_home(paths: Iterable[str], home: str, environment: Mapping[str, str]) -> Iterator[str]:
    moved = sorted(
        (usual, environment[name])
        for name, usual in _MOVED.items()
        if os.path.isabs(environment.get(name, ""))
    )
    for path in paths:
        places = [place + path.removeprefix(usual) for usual, place in moved if is_within(path, usual)]
        yield places[-1] if places else os.path.join(home, path)


@lru_cache(8)
def _programs(path: str, named: tuple[str, ...], home: str, _period: float) -> list[Mount]:
    ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    found = [mount for each in (*_SYSTEM, *filter(os.path.isabs, named), ours) for mount in reaching(each)]
    found += _with_installation(sys.executable, home)
    for folder in filter(os.path.isabs, path.split(os.pathsep)):
        if not os.path.isdir(folder) or (real := os.path.realpath(folder)) in _HUGE or _is_shared(real, home):
            continue
        found += reaching(folder) + _installation(real, home)
        with contextlib.suppress(OSError), os.scandir(real) as entries:
            links = [entry.path for entry in entries if entry.is_symlink() and not entry.is_dir()]
            found += [mount for link in links for mount in _with_installation(link, home)]
    return list(dict.fromkeys(found))


def _installation(folder: str, home: str) -> list[Mount]:
    """What the programs in this folder are part of. A folder of some project's scripts is part of nothing."""
    parent, name = os.path.split(folder)
    if "/node_modules/" in f"{folder}/":
        return reaching(f"{folder}/".partition("/node_modules/")[0] + "/node_modules")
    if parent == os.path.join(home, ".local"):
        return reaching(os.path.join(parent, "lib"))
    is_prefix = name in ("bin", "sbin") and any(
        os.path.exists(os.path.join(parent, mark)) for mark in _MARKS_OF_A_PREFIX
    )
    is_project = os.path.exists(os.path.join(parent, ".git"))
    if _is_shared(parent, home) or not (name == "shims" or (is_prefix and not is_project)):
        return []
    return reaching(parent)


def _is_shared(folder: str, home: str) -> bool:
    return is_within(home, folder) or folder in (
        "/tmp",
        "/var",
        "/var/tmp",
        "/run",
        os.path.join(home, ".local"),
    )
