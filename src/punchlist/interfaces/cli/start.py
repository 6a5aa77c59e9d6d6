"""Starting and ending the process of the `punchlist` command. Every trick that makes it quick is here."""

import gc
import os
import sys

# These may run all night, so their garbage must not pile up.
_LONG_LIVED = {"dispatch", "land", "mcp", "web", "tui", "bridge", "--watch", "--follow"}


def run() -> None:
    if os.environ.get("PUNCHLIST_SOCKET"):
        from ... import run_client

        os._exit(run_client.main(sys.argv[1:]))
    # Looking for garbage among modules, as they load and again at exit, is a tenth of a plain command.
    gc.disable()
    _load_argparse_untranslated()
    import threading

    from .main import main

    gc.freeze()
    if _LONG_LIVED.isdisjoint(sys.argv):
        gc.set_threshold(50_000)  # at the default, full collections make a large import slower for each task
    gc.enable()
    # After a crash, a thread may wait for good for the one that crashed.
    code = main(after_crash=_exit_at_once)
    if threading.active_count() == 1:
        # The store is closed and nothing else is running. Taking the interpreter apart would be another tenth.
        _exit_at_once(code)
    gc.freeze()
    sys.exit(code)


def _load_argparse_untranslated() -> None:
    """Our messages are all in English, and loading `gettext` and searching for translations is a twentieth of a command."""
    if "gettext" in sys.modules:
        return
    stand_in = sys.modules["gettext"] = type(sys)("gettext")
    vars(stand_in).update(gettext=str, ngettext=lambda one, many, number: one if number == 1 else many)
    __import__("argparse")
    del sys.modules["gettext"]


def _exit_at_once(code: int) -> None:
    try:
        sys.stdout.flush()
    finally:
        os._exit(code)
