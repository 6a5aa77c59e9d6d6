"""Run a command in a Linux network namespace that has only loopback."""

import fcntl
import os
import socket
import struct
import sys

SET_FLAGS, UP = 0x8914, 0x1

if sys.argv[1] != "--inside":
    as_root = ["--map-root-user"] if os.geteuid() else []
    os.execvp("unshare", ["unshare", "--net", *as_root, sys.executable, __file__, "--inside", *sys.argv[1:]])
with socket.socket() as handle:
    fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH14x", b"lo", UP))
os.execvp(sys.argv[2], sys.argv[2:])
