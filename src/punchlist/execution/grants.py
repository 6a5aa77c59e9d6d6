"""Saying which missing grant may have caused a failure, and the line that gives it."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice

from ..config.settings import DATABASE_VARIABLE
from ..model.secrets import is_secret_variable

_MOST = 4  # lines of advice
_LOOPBACK = r"(?:localhost|127\.0\.0\.1|\[::1\]):(\d{1,5})\b"
_MISSING = (
    r"(?i)no such file|not found|ENOENT|does not exist|cannot (find|open|access)|can't open|not set|missing"
)
_READ_ONLY = r"(?i)read-only file system|EROFS"
_REFUSED = r"(?i)refused|could not connect|failed to connect|couldn't connect|errno 111"
_OFFLINE = r"(?i)network is unreachable|could not resolve|name resolution|ENOTFOUND|EAI_AGAIN|ENETUNREACH"


def joined(*advice: Iterable[str]) -> str:
    return "".join(f"\n{line}" for line in islice(dict.fromkeys(chain(*advice)), _MOST))


def loopback_ports(texts: Iterable[str]) -> set[int]:
    return {int(port) for text in texts for port in re.findall(_LOOPBACK, text) if 0 < int(port) < 65536}


def about_variables(given: Mapping[str, str], output: str) -> Iterator[str]:
    withheld = (os.environ.keys() - given.keys() - {DATABASE_VARIABLE}).intersection(
        re.findall(r"\w+", output)
    )
    for name in sorted(name for name in withheld if is_secret_variable(name, os.environ[name])):
        yield f"The secret variable {name} was withheld. {_line('env', name)}"


def about_paths(folder: str, access_to: Callable[[str], str | None], output: str) -> Iterator[str]:
    """`access_to` says how the program saw a path of the host: "read", "write", "copy", or not at all."""
    for line in output.splitlines():
        is_write = re.search(_READ_ONLY, line)
        for word in _paths_in(line) if is_write or re.search(_MISSING, line) else ():
            path = os.path.normpath(os.path.join(folder, os.path.expanduser(word)))
            parent = path if os.path.isdir(path) else os.path.dirname(path)
            is_above_project = os.path.isdir(path) and f"{folder}/".startswith(os.path.join(path, ""))
            if is_write and access_to(parent) == "read":
                yield f"{parent} was read-only in the sandbox. {_line('write', _short(parent, folder))}"
            elif os.path.exists(path) and not is_above_project and not access_to(path):
                yield f"{path} was not in the sandbox. {_line('read', _short(path, folder))}"


def about_ports(granted: Collection[int], output: str) -> Iterator[str]:
    """Where the output names no port, any of the person's servers may be meant."""
    if not re.search(_REFUSED, output):
        return
    import psutil

    listening = {
        each.laddr.port for each in psutil.net_connections("tcp") if each.status == "LISTEN" and each.laddr
    }
    closed = listening.difference(granted)
    named = closed.intersection(map(int, re.findall(r"\b\d{2,5}\b", output)))
    if ports := sorted(named or closed)[:8]:
        some = ", ".join(map(str, ports))
        line = _line("ports", *(ports if named else ports[:1]))
        yield f"The sandbox cannot reach your servers, as on port {some}. {line}"


def about_network(output: str) -> Iterator[str]:
    if re.search(_OFFLINE, output):
        yield "The sandbox had no outward connections. `network = true` under [sandbox] gives them."


def _line(key: str, *values: object) -> str:
    return f"`{key} = {json.dumps(values, ensure_ascii=False)}` under [sandbox] in punchlist.toml grants it."


def _paths_in(line: str) -> list[str]:
    quoted = re.findall(r"""["'`\u2018]([^"'`\u2019\0]{1,1000})["'`\u2019]""", line)
    return [*quoted, *(word.rstrip(".") for word in re.findall(r"[\w.~@+-]*[/.][\w./@+-]+", line))][:50]


def _short(path: str, folder: str) -> str:
    home = os.path.expanduser("~")
    if path.startswith(f"{folder}/"):
        return path.removeprefix(f"{folder}/")
    return f"~{path.removeprefix(home)}" if path.startswith(f"{home}/") else path
