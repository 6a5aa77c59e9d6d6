"""The entry of the `punchlist` command."""

import gc
import sys


def run() -> None:
    # Looking for garbage among modules, as they load and again at exit, is a tenth of a plain command.
    gc.disable()
    from .cli.main import main

    gc.freeze()
    gc.enable()
    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
