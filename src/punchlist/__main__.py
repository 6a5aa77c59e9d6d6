"""The entry of the `punchlist` command."""

import gc
import sys


def run() -> None:
    # Looking for garbage among modules, as they load and again at exit, is a tenth of a plain command.
    gc.disable()
    from .cli.main import main

    gc.freeze()
    gc.set_threshold(50_000)  # at the default, full collections make a large import slower for each task
    gc.enable()
    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
