"""A network of a program's own: a loopback, outward connections through slirp4netns, and the granted ports.

One takes longer to make than the rest of a sandbox. So it is kept for the next program, which finds it empty.
"""

import contextlib
import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from ...system import threads

RESOLVER = "/etc/resolv.conf"
_METADATA = "169.254.169.254"  # where a cloud's machine gets its credentials
_KEEPER = os.path.join(os.path.dirname(__file__), "network_keeper.py")
_Key = tuple[frozenset[int], bool, frozenset[str]]
_idle: dict[_Key, list["_Network"]] = {}
_lock = threading.Lock()


@contextlib.contextmanager
def borrowed(bwrap: str, ports: Collection[int], *, outward: bool) -> Iterator[list[str]]:
    """Gives the start of a command that enters it."""
    key = (frozenset(ports), outward, _own_addresses() if outward else frozenset())
    with _lock:
        network = _idle[key].pop() if _idle.get(key) else None
    if not (network and network.is_alive):
        network = _Network(bwrap, *key)
    try:
        yield ["nsenter", f"--target={network.pid}", "--user", "--net", "--preserve-credentials"]
    finally:
        with _lock:
            _idle.setdefault(key, []).append(network)


def resolver_settings() -> str:
    """The host's, with the address at which slirp4netns passes questions on to its name server."""
    theirs = Path(RESOLVER).read_text(errors="replace") if os.path.isfile(RESOLVER) else ""
    return "nameserver 10.0.2.3\n" + re.sub(r"(?m)^\s*nameserver.*\n?", "", theirs)


def _own_addresses() -> frozenset[str]:
    """Inside, these lead to the sandbox itself. Otherwise a server that listens on all addresses could be reached."""
    import psutil

    found = (each for addresses in psutil.net_if_addrs().values() for each in addresses)
    own = {each.address for each in found if each.family == socket.AF_INET}
    return frozenset(each for each in (*own, _METADATA) if not each.startswith(("127.", "10.0.2.")))


class _Network:
    """Its processes end when ours does, since each waits on a pipe of ours."""

    def __init__(self, bwrap: str, ports: frozenset[int], outward: bool, addresses: frozenset[str]) -> None:
        self._channel, theirs = socket.socketpair()
        isolation = ("--unshare-user", "--unshare-net", "--cap-add", "ALL", "--dev-bind", "/", "/")
        keeper = (sys.executable, "-IS", _KEEPER, " ".join(map(str, ports)), " ".join(addresses))
        with theirs:
            self._processes = [_started([bwrap, *isolation, *keeper], theirs.fileno())]
        said, listeners, _, _ = socket.recv_fds(self._channel, 4096, 2 * len(ports) + 1)
        if not said.isdigit():
            raise OSError(f"The sandbox's network cannot be made: {said.decode(errors='replace')}")
        self.pid = int(said)
        for listener in listeners:
            os.set_inheritable(listener, False)
            threads.start(partial(_forward, socket.socket(fileno=listener)))
        if outward:
            self._connect_outward()

    @property
    def is_alive(self) -> bool:
        return all(each.poll() is None for each in self._processes)

    def _connect_outward(self) -> None:
        self._lifeline, theirs = socket.socketpair()
        options = (
            "--configure",
            "--mtu=65520",
            "--disable-host-loopback",
            "--exit-fd=0",
            f"--ready-fd={theirs.fileno()}",
        )
        with theirs:
            self._processes.append(
                subprocess.Popen(
                    ["slirp4netns", *options, str(self.pid), "tap0"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    cwd="/",
                    start_new_session=True,
                )
            )
        if self._lifeline.recv(1) != b"1":
            raise OSError("slirp4netns cannot start, so the sandbox would have no outward connections.")


def _started(command: list[str], channel: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command, stdin=channel, stdout=channel, stderr=channel, cwd="/", env={}, start_new_session=True
    )


def _forward(listener: socket.socket) -> None:
    """Pass each connection on to the same port of the host's loopback."""
    while True:
        threads.start(partial(_relay, listener.accept()[0], listener.getsockname()[1]))


def _relay(inside: socket.socket, port: int) -> None:
    with inside, socket.create_connection(("localhost", port)) as outside:
        for each in (inside, outside):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threads.start(partial(_copy, outside, inside))
        _copy(inside, outside)
        back.result()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)
