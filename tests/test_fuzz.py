"""Whatever a parser is given, it answers or refuses with an error of ours.

The inputs are seeded. For a longer run, set FUZZ_SCALE to a multiple of the usual number of cases.
"""

import contextlib
import json
import math
import os
import random
import re
import threading
from datetime import UTC, datetime

import pytest

from punchlist import PunchlistError
from punchlist.agents import errors as agent_errors
from punchlist.agents.runner import Invocation
from punchlist.agents.subprocess_runner import SubprocessRunner
from punchlist.board import merge
from punchlist.board.document import Document
from punchlist.board.sync.markdown_import import read_markdown
from punchlist.bootstrap import open_context
from punchlist.config import jsonc, settings
from punchlist.config.schema import Agent
from punchlist.execution.executor import Host
from punchlist.formats import backup, detect, export, importing
from punchlist.interfaces.tools import arguments, catalog
from punchlist.model import fields, graph, tags, times
from punchlist.model.errors import Refused
from punchlist.tasks import patterns, queries
from support.project import PYTHON, REPOSITORY, Project

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
RELEASE = REPOSITORY / "tests/releases/0.1.0"
NOW = "2027-01-01T00:00:00.000Z"
ODD_TEXT = [
    "",
    " ",
    "\0",
    "\n",
    "\r",
    "\ud800",
    "é",
    "ß",
    "٣",
    "²",
    "\u2028",
    "\\",
    '"',
    "|",
    "nan",
    "9" * 30,
]
ODD_VALUES = [
    *ODD_TEXT,
    *(None, True, 0, -1, 1, 1.5, 10**30, 1e308, math.nan, math.inf, "x" * 70_000, "9" * 5_000, "T-AAAAAA"),
    *(
        [],
        [None],
        [[]],
        [1],
        ["a"],
        [{}],
        {},
        {"a": {}},
        {"id": None},
        "0001-01-01",
        "9999-12-31T23:59-23:00",
    ),
]


def cases(number):
    return (random.Random(seed) for seed in range(number * SCALE))


@contextlib.contextmanager
def answered_or_refused(given, refusal=Refused):
    try:
        yield
    except refusal as error:
        str(error).encode()  # it can be printed
    except Exception as error:
        error.add_note(f"The input was {given!a:.1500}")
        raise


def soup(chance, pieces, most=8):
    """Text made of a language's own pieces, with a few odd ones."""
    count = chance.randint(1, most)
    return "".join(chance.choice(pieces if chance.random() < 0.93 else ODD_TEXT) for _ in range(count))


def damaged(chance, text, pieces):
    """The text with a few stretches dropped, repeated or replaced."""
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 1, 3, 40, 400])
        text = text[:start] + chance.choice(["", text[start:end] * 2, soup(chance, pieces, 2)]) + text[end:]
    return text


def altered(chance, value):
    """A copy of a JSON value, with one part of it dropped or replaced."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.07:
        return chance.choice(ODD_VALUES)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = altered(chance, copy[key])
    return copy


def test_patterns():
    pieces = r"""a a b . * + ? | ( ( ) ) (?: (?= (?<= (?<n> (?P=n) (?(1) (?| (?1) [ [^ ] - ^ $ { } {2} {,3} {999999}
        {e<=1} {1i+1d<2} \1 \g<9> \b \K \X \p{L} \p{ \N{ \x \U99999999 \L<a> [[:alpha:]] (*SKIP) && -- #
        (?aL) (?L) (?u) (?a) (?x) (?r) (?f) (?V0) (?V1) (?-i: (?#""".split()  # noqa: SIM905
    for chance in cases(2_000):
        pattern = soup(chance, pieces, 5)
        with answered_or_refused(pattern):
            search = patterns.searcher(pattern, ignore_case=chance.random() < 0.5)
            assert {search(subject) for subject in ("", "aab ß\n")} <= {True, False}


def test_escaped_text_finds_itself_at_any_length():
    for chance in cases(100):
        text = soup(chance, list("ab.*[](){}\\^$-# "), 900).replace("\0", "").replace("\ud800", "")
        search = patterns.searcher(re.escape(f"<{text}>"))
        assert search(f"a<{text}>b")
        assert not search(text)


def test_tag_expressions():
    for chance in cases(2_000):
        given = soup(chance, ["a", "B", " ", " and ", " or ", "not ", "(", ")", '"', ",", "&&", "||", "!"])
        with answered_or_refused(given):
            if given.strip():
                assert tags.matcher(given)(["b", "other"]) != tags.matcher(f"not ({given})")(["B"])


def test_fields_times_priorities_and_proofs():
    pieces = [
        *"0129.-+:TZPe hmdw,*",
        "2027-03-01",
        "0001-01-01",
        "9999-12-31",
        "1e999",
        "high",
        "commit:",
        "tst:",
    ]
    for chance in cases(6_000):
        name = chance.choice([*fields.NAMES, *["priority", "proof", "every", "not_before"] * 5])
        given = soup(chance, pieces, 4) if chance.random() < 0.8 else chance.choice(ODD_VALUES)
        with answered_or_refused((name, given)):
            cleaned = fields.clean_value(name, given, NOW)
            json.dumps(cleaned, allow_nan=False, ensure_ascii=False).encode()
            assert fields.clean_value(name, cleaned, NOW) == cleaned
            if name == "every" and cleaned:
                assert times.later(NOW, times.duration(cleaned)) >= NOW


SETTINGS = """
storage_folder = "tasks"
check = "a"
check_timeout = 5
checks.a = "true"
checks.b.run = "true"
checks.b.timeout = 5
checks.b.shared = true
agents.x.command = ["sh"]
agents.x.timeout = 5
agents.x.concurrency = 2
agents.x.fallback = "claude"
dispatch.concurrency = 2
dispatch.max_cooldown = 5
dispatch.setup = "true"
"""
TOML_VALUES = [
    *(
        "nan",
        "-nan",
        "inf",
        "-inf",
        "1e308",
        "2.0",
        "0",
        "-1",
        "9" * 400,
        "9" * 5_000,
        "0x" + "f" * 5_000,
        "true",
    ),
    *('""', r'"a\u0000"', r'["\u0000"]', "[]", "[[1]]", "{}", r'{"\u0000" = "a"}', "2027-01-01", "[" * 2_000),
]


def test_settings(tmp_path):
    for chance in cases(700):
        lines = SETTINGS.strip().split("\n")
        at = chance.randrange(len(lines))
        lines[at] = f"{lines[at].partition('=')[0]}= {chance.choice(TOML_VALUES)}"
        text = "\n".join(lines) if chance.random() < 0.7 else damaged(chance, SETTINGS, list("[]{}.=\"'#"))
        (tmp_path / settings.NAME).write_bytes(text.encode(errors="surrogatepass"))
        with answered_or_refused(text):
            found = settings.load(str(tmp_path))
            read = [
                found._replace(text="", given=(), warnings=()),
                [found.agent_named(name) for name in found.agent_names],
            ]
            assert r"\u0000" not in json.dumps(read, allow_nan=False)


def test_json_with_comments():
    sample = '// a\n{"a": {"b": [1, "//",], /* c */ "d": {},},\n  "e": null}'
    pieces = [*'{}[],:"\\/*\n1', "//", "/*", "*/", '"a"', "{,}", "[" * 2_000, "9" * 5_000]
    for chance in cases(1_500):
        text = damaged(chance, sample, pieces) if chance.random() < 0.6 else soup(chance, pieces[:-2], 4)
        with answered_or_refused(text, json.JSONDecodeError):
            before = jsonc.load(text)
            if isinstance(before, dict):
                changed = jsonc.put(text, ["new", "key"], 1)
                try:
                    after = jsonc.load(changed)
                except json.JSONDecodeError:
                    pytest.fail(f"{text!r} became {changed!r}")
                assert json.dumps(after) == json.dumps(before | {"new": {"key": 1}})


def test_reset_times():
    openings = ["try again in ", "resets ", "resets at 5pm (", "limit|"]
    pieces = [
        *"0159.: hdms)",
        "999999",
        "0.0",
        "pm",
        "am",
        "UTC",
        "Europe/Paris",
        "America/Indiana",
        "a/" * 200,
    ]
    for chance in cases(3_000):
        error = chance.choice(openings) + soup(chance, pieces, 3) + chance.choice(["", ")", "h", "pm"])
        with answered_or_refused(error):
            assert (
                times.later(NOW, agent_errors.seconds_to_reset(error, datetime(2027, 1, 1, tzinfo=UTC)))
                >= NOW
            )


@pytest.mark.parametrize(
    ("preset", "last"),
    [
        ("claude", {"type": "result", "result": "ok", "usage": {"input_tokens": 1}, "total_cost_usd": 1}),
        ("codex", {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": 1}}),
        ("copilot", {"type": "result", "exitCode": 0, "sessionId": "a"}),
        ("gemini", {"type": "result", "status": "success", "stats": {"total_tokens": 1}}),
        ("opencode", {"type": "step_finish", "part": {"reason": "stop", "cost": 1, "tokens": {"total": 1}}}),
    ],
)
def test_broken_event_lines_do_not_hide_an_agents_result(tmp_path, preset, last):
    line, pieces = json.dumps(last), [*'{}[]",:', "[" * 2_000, "9" * 5_000]
    lines = [damaged(chance, line, pieces) for chance in cases(300)]
    (tmp_path / "events").write_bytes("\n".join([*lines, line]).encode(errors="surrogatepass"))
    replay = (PYTHON, "-c", "import sys; sys.stdout.buffer.write(open('events', 'rb').read())")
    invocation = Invocation(Agent("a", preset, replay), "", Host(str(tmp_path)))
    assert SubprocessRunner().run(invocation, lambda _: None, threading.Event()).failure is None


def example(schema):
    if schema["type"] == "object":
        return {name: example(each) for name, each in schema["properties"].items()}
    if schema["type"] == "array":
        return [example(schema["items"])]
    return schema.get("enum", [{"string": "a", "boolean": True}.get(schema["type"], 1)])[0]


def test_tool_arguments():
    tools = [tool for tool_set in catalog.named(",".join(catalog.SET_NAMES)) for tool in tool_set.tools]
    for chance in cases(800):
        tool = chance.choice(tools)
        if isinstance(sent := altered(chance, example(tool.schema)), dict):
            with answered_or_refused((tool.name, sent)):
                assert arguments.read(tool, sent).keys() <= tool.schema["properties"].keys()


BEADS = [
    {"id": "a", "title": "A", "status": "closed", "close_reason": "ok", "closed_at": NOW, "labels": ["x"]},
    {"id": "b", "title": "B", "priority": 1, "assignee": "ann", "status": "in_progress", "defer_until": NOW}
    | {"dependencies": [{"depends_on_id": "a", "type": "parent-child"}], "comments": [{"text": "c"}]},
]
TASK_MASTER = {
    "v1": {
        "metadata": {"description": "First"},
        "tasks": [
            {"id": 1, "title": "A", "status": "done", "priority": "high"},
            {"id": 2, "title": "B", "dependencies": [1], "subtasks": [{"id": 1, "title": "C"}]},
        ],
    }
}
FELAN = {
    "schemaVersion": 1,
    "tasks": [
        {"id": "T-AAAAAA", "title": "A", "status": "completed", "result": "ok", "createdAt": NOW},
        {
            "id": "T-BBBBBB",
            "title": "B",
            "status": "blocked",
            "blockedReason": "r",
            "blockedBy": ["T-AAAAAA"],
        },
    ],
}


def write_lines(path, documents):
    listed = documents if isinstance(documents, list) else [documents]
    path.write_text("".join(json.dumps(each) + "\n" for each in listed))
    return str(path)


@pytest.mark.parametrize("sample", [BEADS, TASK_MASTER, FELAN], ids=["beads", "task-master", "felan"])
def test_other_trackers_files(project, tmp_path, sample):
    context = open_context(project.root, print)
    for chance in cases(100):
        given = altered(chance, sample)
        with answered_or_refused(given):
            path = write_lines(tmp_path / "in.json", given)
            imported = importing.import_file(context, path, read_markdown, dry_run=True)
            json.dumps(imported.to_json(), allow_nan=False, ensure_ascii=False).encode()
    context.engine.database.close()


def test_any_graph_is_imported_without_cycles(tmp_path):
    for chance in cases(20):
        size, kinds = chance.randint(2, 60), ["blocks", "blocks", "parent-child"]
        links = [
            [{"depends_on_id": chance.randrange(size), "type": chance.choice(kinds)} for _ in range(8)]
            for _ in range(size)
        ]
        records = [{"id": n, "title": "a", "dependencies": each} for n, each in enumerate(links)]
        edges = detect.read(write_lines(tmp_path / "in.json", records)).edges()
        assert len(graph.in_order(edges)[0]) == size


def test_an_export_is_restored_whole_or_refused(tmp_path):
    with Project(tmp_path / "source") as source:
        source.json("import", RELEASE / "sqlite/export.jsonl")
        source.json("comment", source.tracker().list()[0].id, "A remark")
        context = open_context(source.root, print)
        header, *records = map(json.loads, backup.export_lines(context))
        context.engine.database.close()
    kinds = {
        record["type"]: [each for each in records if each["type"] == record["type"]] for record in records
    }
    for number, chance in enumerate(cases(60)):
        chosen = chance.choice(kinds[chance.choice(list(kinds))])
        changed = altered(chance, chosen)
        given = [changed if record is chosen else record for record in records]
        path = write_lines(tmp_path / "in.jsonl", [header, *given])
        with Project(tmp_path / str(number)) as project, answered_or_refused(changed):
            context = open_context(project.root, print)
            with contextlib.closing(context.engine.database):
                importing.import_file(context, path, read_markdown)
                assert queries.page(context, queries.Filter()).to_json()["total"]
                assert json.loads(next(backup.export_lines(context)))["punchlist"] == export.VERSION


def test_boards_and_their_merge():
    board = (RELEASE / "sqlite/AGENT_TASKS.md").read_text(encoding="utf-8")
    pieces = [
        *"|\n\\`-:#",
        "```\n",
        "<!--",
        "-->",
        "\n<<<<<<< a\n",
        "\n=======\n",
        "\n>>>>>>> b\n",
        "|---|\n",
    ]
    for chance in cases(150):
        texts = [damaged(chance, board, pieces).replace("\ud800", "") for _ in range(3)]
        with answered_or_refused(texts, PunchlistError):
            merged, _ = merge.merge(*map(Document, texts), lambda _base, ours, _theirs: (ours, True))
            Document(merged.decode())
