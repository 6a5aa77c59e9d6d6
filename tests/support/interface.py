"""All that programs can rely on, as one line for each promise."""

import inspect

import punchlist
from punchlist.config.rules import rules_of
from punchlist.config.schema import Agent, Check, Settings
from punchlist.interfaces.cli import main
from punchlist.interfaces.tools import catalog

# How a claim is held and where a task is stored, which the manual does not offer.
_INTERNAL = {
    "position",
    "hold",
    "lease",
    "waiting",
    "last_stage",
    "typed_at",
    "work",
    "read_at",
    "subtasks",
    "parent_holds",
    "parent_not_before",
}


def _call(name, function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = [each.name for each in parameters if each.default is each.empty and each.kind not in starred]
    yield f"{name} requires [{', '.join(required)}]"
    for place, each in enumerate(parameters, 1):
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.VAR_POSITIONAL):
            yield f"{name} takes {each.name} in place {place}"
        if each.default is not each.empty:
            yield f"{name} takes {each.name}={each.default!r}"


def _python():
    for name in punchlist.__all__:
        kind = getattr(punchlist, name)
        yield name
        if issubclass(kind, punchlist.PunchlistError):
            yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-2])
        elif kind is punchlist.Tracker:
            for method, function in vars(kind).items():
                if method == "__init__" or not method.startswith("_"):
                    yield from _call(f"{name}.{method}", function)
        else:
            members = {*kind.__annotations__, *vars(kind)} - _INTERNAL
            yield from (f"{name}.{member}" for member in members if not member.startswith("_"))
    for pair in (punchlist.Added, punchlist.Completed):
        yield f"{pair.__name__} unpacks as {', '.join(pair._fields)}"


def _options(name, options):
    places = [settings.get("nargs", 1) for flags, settings in options if not flags[0].startswith("-")]
    required = [flags[-1] for flags, settings in options if settings.get("required")]
    # A call with more arguments than are required works too, as far as the command has places for them.
    for given in range(sum(count in (1, "+") for count in places), len(places) + 1):
        yield f"{name} requires {given} arguments and [{', '.join(required)}]"
    yield from (f"{name} takes argument {place}" for place in range(1, len(places) + 1))
    for flags, settings in options:
        for flag in flags if flags[0].startswith("-") else ():
            yield f"{name} {flag}{'' if settings.get('action') == 'store_true' else ' VALUE'}"
            yield from (f"{name} {flag} {choice}" for choice in settings.get("choices", ()))


def _commands():
    yield from _options("*", main.EVERYWHERE)
    for name in main.COMMANDS:
        yield from _options(name, main.load(name).options)


def _schema(name, schema):
    kinds = schema.get("type", ())
    yield from (f"{name} can be {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from (f"{name} can be {word!r}" for word in schema.get("enum", ()))
    if "items" in schema:
        yield from _schema(f"{name}[]", schema["items"])
    if "properties" in schema:
        yield f"{name} requires [{', '.join(sorted(schema.get('required', ())))}]"
        for argument, inner in schema["properties"].items():
            yield from _schema(f"{name}.{argument}", inner)


def _tools():
    for tool_set in catalog.named(",".join(catalog.SET_NAMES)):
        for tool in tool_set.tools:
            yield from _schema(f"{tool_set.name} {tool.name}", tool.schema)


def _settings():
    tables = {name: type(getattr(Settings(), name)) for name in rules_of(Settings)}
    named = {"checks.NAME.": Check, "agents.NAME.": Agent}
    for table, kind in ({"": Settings} | named | {f"{name}.": kind for name, kind in tables.items()}).items():
        yield from (table + name for name in (rules_of(kind) if hasattr(kind, "_fields") else ()))


def promises():
    parts = {"python": _python, "command": _commands, "tool": _tools, "setting": _settings}
    return {f"{part}: {line}" for part, lines in parts.items() for line in lines()}
