"""Starting and ending the process of the `punchlist` command. Every trick that makes it quick is here."""

import gc
import os
import sys


def run() -> None:
    # Looking for garbage among modules, as they load and again at exit, is a tenth of a plain command.
    gc.disable()
    import argparse
    import threading

    from .main import main

    # Our messages are all in English, and argparse's search for translations is a twentieth of a command.
    vars(argparse)["_"] = str
    gc.freeze()
    gc.set_threshold(50_000)  # at the default, full collections make a large import slower for each task
    gc.enable()
    # After a crash, a thread may wait for good for the one that crashed.
    code = main(after_crash=_exit_at_once)
    if threading.active_count() == 1:
        # The store is closed and nothing else is running. Taking the interpreter apart would be another tenth.
        _exit_at_once(code)
    gc.freeze()
    sys.exit(code)


def _exit_at_once(code: int) -> None:
    try:
        sys.stdout.flush()
    finally:
        os._exit(code)
