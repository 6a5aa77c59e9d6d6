"""The editor's own settings. An error in one names that setting, and not punchlist.toml."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from ...config import settings as settings_file
from ...config.schema import Settings
from ...model.errors import Code, InvalidInput, quote

_STORAGE = "agentTaskTools.storageFolder"
_LIMITS = {
    "concurrency": "agentTask.dispatchConcurrency",
    "task_retries": "agentTask.dispatchTaskMaxRetries",
    "total_retries": "agentTask.dispatchTotalMaxRetries",
}


def _error(setting: str, cause: str) -> InvalidInput:
    return InvalidInput(Code.INVALID_SETTINGS, f"The editor's setting {setting} {cause}")


def storage_path(root: str, given: object) -> str:
    if not isinstance(given, str) or "\0" in given:
        raise _error(_STORAGE, 'must be the name of a folder, such as ".tasks".')
    try:
        path = settings_file.storage_path(given)
    except InvalidInput:
        raise _error(_STORAGE, f"must be a relative path inside the project, not {quote(given)}.") from None
    for part in (Path(path), *Path(path).parents):
        if os.path.lexists(place := os.path.join(root, part)) and not os.path.isdir(place):
            raise _error(_STORAGE, f"must name a folder, but {quote(part.as_posix())} is a file.")
    return path


def overriding(from_editor: Mapping[str, object]) -> Callable[[Settings], Settings]:
    for name, value in from_editor.items():
        try:
            settings_file.overriding({name: value})
        except InvalidInput as error:
            raise _error(_LIMITS[name], error.message.partition(f"dispatch.{name} ")[2]) from None
    return settings_file.overriding(from_editor)
