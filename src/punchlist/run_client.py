"""The `punchlist` command inside a run. It passes its arguments to the dispatcher, and prints the answer.

A run gets a copy of this file, so it uses nothing else of Punchlist's. It loads no module that it can do without.
"""

import _socket
import _thread
import os
import sys

ADDRESS = "PUNCHLIST_SOCKET"  # a path, or on Windows a port
MAX_MESSAGE = 4 << 20  # bytes
# The kinds of frame in an answer. Each is followed by four bytes of length, and the data.
STDOUT, STDERR, INPUT, FILE, FILE_DATA, EXIT = b"o", b"e", b"i", b"f", b"d", b"x"


def main(argv: list[str]) -> int:
    """Arguments like PUNCHLIST_NAME=VALUE can come first, in place of variables."""
    while argv and argv[0].startswith("PUNCHLIST_"):
        name, _, value = argv.pop(0).partition("=")
        os.environ[name] = value
    try:
        return _ask(
            os.environ[ADDRESS], b"\0".join(map(os.fsencode, [os.environ.get("PUNCHLIST_CLAIM", ""), *argv]))
        )
    except BrokenPipeError:  # as under `| head`
        return 0
    except (KeyError, EOFError, ConnectionError):
        problem = "The dispatcher of this run has ended. Stop work on the task."
    except OSError as error:
        problem = f"{error.filename or 'The socket of this run'} cannot be used: {error.strerror}."
    print(f"error: {problem}", file=sys.stderr)
    return 1


def _ask(address: str, request: bytes) -> int:
    peer = _socket.socket(_socket.AF_INET if address.isdigit() else _socket.AF_UNIX)
    peer.connect(("127.0.0.1", int(address)) if address.isdigit() else address)
    peer.sendall(len(request).to_bytes(4) + (request if len(request) <= MAX_MESSAGE else b""))
    targets = {STDOUT: sys.stdout.buffer, STDERR: sys.stderr.buffer}
    while True:
        head = _read(peer, 5)
        kind, data = head[:1], _read(peer, int.from_bytes(head[1:]))
        if kind == EXIT:
            return data[0]
        if kind == INPUT:
            _thread.start_new_thread(_pass_input, (peer,))
        elif kind == FILE:
            targets[FILE_DATA] = open(data, "wb")  # noqa: SIM115
        else:
            targets[kind].write(data)
            targets[kind].flush()


def _read(peer: _socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := peer.recv(size - len(data))):
            raise EOFError
        data += more
    return data


def _pass_input(peer: _socket.socket) -> None:
    try:
        while data := os.read(0, 1 << 16):
            peer.sendall(data)
        peer.shutdown(_socket.SHUT_WR)
    except OSError:
        return  # the answer says why


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))
