"""Listening for connections."""

import socket

from ..model.errors import Code, Refused

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")  # as a Host header names it


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        # Connections inherit this. Without it, each answer waits 40 ms for the acknowledgement of its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, OverflowError) as error:
        raise Refused(
            Code.CANNOT_LISTEN, f"{host} port {port} cannot be used: {error}. Choose another."
        ) from None
