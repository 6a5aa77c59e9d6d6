"""Reading `punchlist.toml` and a person's own settings: the only places that commands come from."""

import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

from ..model.errors import Code, InvalidInput, PunchlistError, past_limit, quote
from . import rules, schema
from .rules import Place
from .schema import Dispatch, Settings

NAME = "punchlist.toml"
DATABASE_VARIABLE = "PUNCHLIST_DATABASE"
MAX_SIZE = 1024 * 1024  # characters
_PERSONAL_TABLES = ("agents", "sandbox")
_PROGRAMS = ("command", "acp")  # lists that name one program, so that a person's replaces the project's
_SAVE_TAKES = 0.05  # seconds, for which an editor may leave a file empty or absent
# tomllib takes memory that grows with the square of a dotted key's parts.
_DEEP_KEY = r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}"""

Table = dict[str, Any]


def error(cause: str, file: str = NAME) -> InvalidInput:
    return InvalidInput(Code.INVALID_SETTINGS, f"In {file}, {cause}")


def storage_path(given: str) -> str:
    path = os.path.normpath(given.replace("\\", "/"))
    if os.path.isabs(path) or os.path.splitdrive(path)[0] or path.split(os.sep)[0] == os.pardir:
        raise InvalidInput(
            Code.INVALID_SETTINGS,
            f"The storage_folder {quote(given)} must be a relative path inside the project.",
        )
    return path


def personal_path() -> str:
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser(os.path.join("~", ".config"))
    return os.path.join(folder, "punchlist", "settings.toml")


def load(root: str) -> Settings:
    stamp = _stamps(_paths(root))
    return parse(_text_of(os.path.join(root, NAME), NAME))._replace(stamp=stamp)


def parse(text: str) -> Settings:
    """The settings of a project whose file has this text, with the person's own."""
    personal = personal_path()
    own = _table_of(_text_of(personal, personal), personal)
    place = Place(lambda keys: personal if _sets(own, keys) else NAME, set(), [])
    for key in own.keys() - _PERSONAL_TABLES:
        place.at(key).warn_unknown(_PERSONAL_TABLES)
        del own[key]
    settings = rules.table(Settings)(_merged(_table_of(text, NAME), own), place)
    settings = settings._replace(
        storage_folder=storage_path(settings.storage_folder),
        database=os.environ.get(DATABASE_VARIABLE) or settings.database,
        given=frozenset(place.given),
        text=text,
        warnings=tuple(place.warnings),
    )
    schema.require_consistent(settings, place)
    return settings


def overriding(flags: Mapping[str, object]) -> Callable[[Settings], Settings]:
    """Puts these values in place of those under `[dispatch]`."""
    checked = rules.table(Dispatch)(dict(flags), Place(lambda _: NAME, set(), [], ("dispatch",)))
    values = {name: getattr(checked, name) for name in flags}
    return lambda settings: settings._replace(dispatch=settings.dispatch._replace(**values))


class LiveSettings:
    """The settings as their files are now. While a file has a fault, they are the last good ones."""

    def __init__(self, folder: str, first: Settings, warn: Callable[[str], None]) -> None:
        self._folder = folder
        self._warn = warn
        self._settings = first
        self._stamp = first.stamp
        self._paths = _paths(folder)
        self.fault: str | None = None
        for warning in first.warnings:
            warn(warning)

    def current(self) -> Settings:
        if (stamp := _stamps(self._paths)) != self._stamp:
            self._read(self._folder)
            self._stamp = stamp
        return self._settings

    def _read(self, folder: str) -> None:
        last, last_fault = self._settings, self.fault
        try:
            found = load(folder)
            if last.text and not found.text:
                time.sleep(_SAVE_TAKES)
                found = load(folder)
            # A key that was just misspelt would otherwise turn its setting off, and that may be the check.
            if (new := set(found.warnings).difference(last.warnings)) and set(last.given).difference(
                found.given
            ):
                raise InvalidInput(Code.INVALID_SETTINGS, min(new))
        except PunchlistError as error:
            self.fault = f"{error} Until that is mended, the last good settings hold."
            if self.fault != last_fault:
                self._warn(self.fault)
            return
        if (found.database, found.project if found.database else last.project) != (
            last.database,
            last.project,
        ):
            self._warn(f"{NAME} now names another store. This process keeps its own until it is restarted.")
        self._settings, self.fault = found._replace(database=last.database, project=last.project), None
        for warning in set(found.warnings).difference(last.warnings):
            self._warn(warning)


def _paths(root: str) -> tuple[str, str]:
    return os.path.join(root, NAME), personal_path()


def _stamps(paths: tuple[str, str]) -> object:
    return tuple(map(_stamp_of, paths))


def _stamp_of(path: str) -> object:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _text_of(path: str, name: str) -> str:
    if not os.path.exists(path):
        return ""
    if not os.path.isfile(path):
        raise InvalidInput(Code.INVALID_SETTINGS, f"{name} must be a file, not a folder, a pipe or a device.")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_SIZE + 1)
    except UnicodeDecodeError:
        raise error("some text is not UTF-8. Save the file as UTF-8.", name) from None
    except OSError as cause:
        raise error(f"there is a fault: {cause}.", name) from None
    if len(text) > MAX_SIZE:
        raise past_limit(f"{name} is past the limit of 1 MB.")
    return text


def _table_of(text: str, name: str) -> Table:
    if not text:
        return {}
    import tomllib

    too_deep = error("tables or lists are nested too deeply.", name)
    if text.count(".") >= 100 and re.search(_DEEP_KEY, text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as cause:
        raise error(f"there is a fault: {cause}.", name) from None


def _merged(project: Table, own: Table) -> Table:
    merged = project | own
    for key in project.keys() & own.keys():
        if isinstance(project[key], dict) and isinstance(own[key], dict):
            merged[key] = _merged(project[key], own[key])
        elif isinstance(project[key], list) and isinstance(own[key], list) and key not in _PROGRAMS:
            merged[key] = project[key] + own[key]
    return merged


def _sets(table: object, keys: tuple[str, ...]) -> bool:
    return not keys or (isinstance(table, dict) and keys[0] in table and _sets(table[keys[0]], keys[1:]))
