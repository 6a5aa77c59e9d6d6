"""The first process in a new network namespace. It prepares that, and keeps it until its input closes.

Its arguments are the ports to listen on, and the addresses to make local. It sends back its id and the listening sockets.
"""

import contextlib
import fcntl
import os
import socket
import struct
import sys

_SET_ADDRESS, _SET_MASK = 0x8916, 0x891C  # SIOCSIFADDR and SIOCSIFNETMASK


def main(ports: str, addresses: str) -> None:
    with socket.socket() as any_socket:
        for number, address in enumerate(addresses.split()):
            for request, value in ((_SET_ADDRESS, address), (_SET_MASK, "255.255.255.255")):
                entry = struct.pack(
                    "16sHH4s16x", b"lo:%d" % number, socket.AF_INET, 0, socket.inet_aton(value)
                )
                fcntl.ioctl(any_socket, request, entry)
    listeners = []
    for port in map(int, ports.split()):
        listeners.append(socket.create_server(("127.0.0.1", port)))
        with contextlib.suppress(OSError):  # the kernel has no IPv6
            listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
    channel = socket.socket(fileno=0)
    socket.send_fds(channel, [b"%d" % os.getpid()], [each.fileno() for each in listeners])
    channel.recv(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
