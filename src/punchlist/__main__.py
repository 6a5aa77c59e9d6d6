"""The entry of `python -m punchlist`."""

from .interfaces.cli.start import run

if __name__ == "__main__":
    run()
