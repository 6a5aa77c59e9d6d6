"""Notes each process that Punchlist starts inside a transaction, where it would keep every writer waiting."""

import os
import sys

import punchlist.store

_STARTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec"}
_STORE = os.path.dirname(punchlist.store.__file__)
_DATABASES = {os.path.join(_STORE, name) for name in ("sqlite.py", "postgres.py")}
_TESTS = os.path.dirname(os.path.dirname(__file__))
_offences = []


def _watch(event, arguments):
    if event not in _STARTS:
        return
    frame = sys._getframe(1)
    # A test may itself start a process inside a transaction, to stage a race.
    while frame and not frame.f_code.co_filename.startswith(_TESTS):
        if frame.f_code.co_filename in _DATABASES and frame.f_code.co_name in ("read", "write"):
            _offences.append(arguments[:2])
            return
        frame = frame.f_back


def take_offences():
    found, _offences[:] = list(_offences), []
    return found


sys.addaudithook(_watch)
