"""What a CLI needs of the person's: its model's key and address, its settings, its login and its sessions.

Only the person's own settings can name a key or a port. A project's settings are files that an agent can write.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...execution.executor import CliFiles

AWS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
GOOGLE_CLOUD = "GOOGLE_APPLICATION_CREDENTIALS"
_LARGEST_SETTINGS = 16 << 20  # bytes


class Needs(NamedTuple):
    variables: Sequence[str] = ()  # patterns for those with its model's key or address
    files: CliFiles = CliFiles()
    addresses: Sequence[str] = ()  # of its model, from its settings
    named: Sequence[str] = ()  # other files that it reads


def folder_of(environment: Mapping[str, str], variable: str, usual: str) -> str:
    """The folder that the variable names, or else the usual one in the home folder."""
    home = environment.get("HOME") or os.path.expanduser("~")
    return os.path.abspath(environment.get(variable) or os.path.join(home, usual))


def inside(folder: str, names: str) -> list[str]:
    return [os.path.join(folder, name) for name in names.split()]


def text_of(*paths: str | Path) -> str:
    """What these files of settings hold. The CLI itself reports one that cannot be read."""
    readable = (Path(path) for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))
    return "\n".join(
        path.read_text("utf-8-sig", "replace") for path in readable if path.stat().st_size < _LARGEST_SETTINGS
    )


def values_of(key: str, texts: Iterable[str]) -> list[str]:
    """The values of the keys that end in this pattern, in JSON, TOML, a .env file or an argument."""
    pattern = rf"""(?i){key}["']?\s*[=:]\s*["']?([^\s"',]+)"""
    lines = (line for text in texts for line in text.splitlines() if not re.match(r"\s*(#|//)", line))
    return [value for line in lines for value in re.findall(pattern, line)]
