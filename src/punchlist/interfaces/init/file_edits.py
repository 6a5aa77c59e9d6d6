"""Changes to a project's files, held back until all of them are known to be possible."""

import codecs
import json
import os
from collections.abc import Sequence
from typing import Any

from ...config import jsonc
from ...model.errors import Code, InvalidInput
from ...system.files import write_atomically


def unreadable(name: str, cause: object) -> InvalidInput:
    return InvalidInput(
        Code.INVALID_FILE, f"{name} cannot be read: {cause}. Correct it; nothing was changed."
    )


class FileEdits:
    """Texts are handed out with LF and no BOM, and saved as their files had them."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._saved: dict[str, bytes] = {}
        self._changed: dict[str, str] = {}

    def exists(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._root, name))

    def text(self, name: str) -> str:
        if name not in self._saved and self.exists(name):
            with open(os.path.join(self._root, name), "rb") as file:
                self._saved[name] = file.read()
        try:
            return self._changed.get(
                name, self._saved.get(name, b"").decode("utf-8-sig").replace("\r\n", "\n")
            )
        except UnicodeDecodeError:
            raise unreadable(name, "it is not UTF-8") from None

    def set_text(self, name: str, text: str) -> None:
        if text != self.text(name):
            self._changed[name] = text

    def append(self, name: str, text: str, gap: str = "") -> None:
        before = self.text(name)
        self.set_text(name, before.removesuffix("\n") + "\n" + gap + text if before else text)

    def value(self, name: str, path: Sequence[str]) -> Any:
        """What a JSON file has under these keys, or None."""
        try:
            found = jsonc.load(self.text(name))
        except json.JSONDecodeError as error:
            raise unreadable(name, error) from None
        for key in path:
            if not isinstance(found, dict):
                raise unreadable(name, f"what holds {key} is not an object")
            if key not in found:
                return None
            found = found[key]
        return found

    def set_value(self, name: str, path: Sequence[str], value: object) -> None:
        if self.value(name, path) != value:
            self.set_text(name, jsonc.put(self.text(name), path, value))

    def save(self) -> list[str]:
        for name, text in self._changed.items():
            path, before = os.path.realpath(os.path.join(self._root, name)), self._saved.get(name, b"")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
            write_atomically(
                path, [text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode(encoding)]
            )
        return list(self._changed)
