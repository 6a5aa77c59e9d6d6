"""The entry of the `punchlist` command."""

import contextlib
import gc
import os
import sys
import threading


def run() -> None:
    # Looking for garbage among modules, as they load and again at exit, is a tenth of a plain command.
    gc.disable()
    from .interfaces.cli.main import main

    gc.freeze()
    gc.set_threshold(50_000)  # at the default, full collections make a large import slower for each task
    gc.enable()
    code = main()
    if threading.active_count() == 1:
        # The store is closed and nothing else is running. Taking the interpreter apart would be another tenth.
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
