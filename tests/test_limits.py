"""Each limit, at its edge and one past it, in a process with capped memory and processor time."""

import resource

import pytest

from support.boards import HEADER

MB = 1024 * 1024


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (768 * MB, 768 * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # stops a runaway; speed is for the benchmarks


def accepted(project, *arguments):
    return project.json(*arguments, preexec_fn=_cap)


def refusal(project, *arguments):
    error = project.json(*arguments, code=1, preexec_fn=_cap)["error"]
    assert error["code"] == "limit_exceeded"
    return error["message"]


def tags(number):
    return ",".join(f"tag{n}" for n in range(number))


@pytest.mark.parametrize(
    ("command", "most", "more", "limit"),
    [
        (["add"], "é" * 1_000, "é" * 1_001, "1,000 characters"),
        (["add", "a", "-m"], "é" * 32_768, "é" * 32_768 + "!", "64 KB"),
        (["add", "a", "-m"], "|`\\\n" * 16_384, "|`\\\n" * 16_384 + "!", "64 KB"),
        (["add", "a", "-t"], tags(100), tags(101), "100 tags"),
        (["list", "--tags"], "(" * 100 + "a" + ")" * 100, "(" * 101 + "a" + ")" * 101, "100 levels"),
        (["list", "--tags"], "not " * 100 + "a", "not " * 101 + "a", "100 levels"),
        (["list", "--tags"], "a," * 999 + "!a", "a," * 1_000 + "a", "2,000 words"),
        (["list", "--grep"], "a" * 499 + ".", "a" * 500 + ".", "500 characters"),
    ],
    ids=["title", "text", "markup", "tags", "brackets", "negations", "condition", "pattern"],
)
def test_a_value(project, tracker, command, most, more, limit):
    assert limit in refusal(project, *command, more)
    assert tracker.list() == []
    accepted(project, *command, most)


def test_blockers(project, tracker):
    *most, last = (task.id for task in tracker.add_many({"title": str(n)} for n in range(1_001)).created)
    accepted(project, "add", "a", *(f"--after={each}" for each in most))
    assert "1,000 blockers" in refusal(project, "edit", "a", "--after", last)
    assert tracker.get("a").blocked_by == tuple(most)


def test_a_pattern(project, tracker):
    tracker.add("a" * 12 + "!")
    assert accepted(project, "list", "--grep", "^(a|aa|aaa)+$")["total"] == 0
    tracker.add("a" * 99 + "!")
    assert "one second" in refusal(project, "list", "--grep", "^(a|aa|aaa)+$")


def test_plain_text_is_found_at_any_length(project, tracker):
    tracker.add("job", description="a" * 6_000 + ".py")
    assert accepted(project, "list", "--grep", "A" * 5_000 + r"\.py")["total"] == 1


@pytest.mark.parametrize(
    "pattern",
    [
        "(?x)a{9 999 999}",
        "(" * 30 + "a" + "+)" * 30,
        "(){30000}",
        "(?R)",
        "(?:(?=(.)*).)*[xy]",
        "[" + r"\p{Lo}" * 70 + "a]*+[xy]",
    ],
    ids=["spaced count", "nested repeats", "empty groups", "recursion", "captures", "slow steps"],
)
def test_a_pattern_that_would_take_the_machine(project, tracker, pattern):
    tracker.add("job", description="a" * 60_000)
    assert "past the limit" in refusal(project, "list", "--grep", pattern)


def test_settings(project):
    project.configure("#" * MB)
    accepted(project, "list")
    project.configure("#" * (MB + 1))
    assert "1 MB" in refusal(project, "list")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 5_000, "nested too deeply"),
        ("a." * 200_000 + "a = 1", "nested too deeply"),
        ('checks.a = { run = "true", timeout = nan }', "checks.a.timeout must be a finite number"),
        (r'checks.a = "true\u0000"', "checks.a.run has a NUL"),
    ],
    ids=["lists", "keys", "nan", "nul"],
)
def test_settings_that_no_program_could_use(project, text, cause):
    project.configure(text)
    error = project.json("list", code=1, preexec_fn=_cap)["error"]
    assert error["code"] == "invalid_settings"
    assert cause in error["message"]


def test_an_endless_import(project):
    assert "128 MB" in refusal(project, "import", "/dev/zero")


def test_a_board(project):
    table = f"\n{HEADER}| a | | pending | | |\n".encode()
    prose = b"word " * 15 + b"end.\n"
    too_large = (prose * (MB + 1))[: 64 * MB + 1 - len(table)] + table
    project.board.write_bytes(too_large)
    assert "64 MB" in refusal(project, "list")
    assert project.board.read_bytes() == too_large
    project.board.write_bytes(too_large[200:])  # leaves room for the closing comment
    assert accepted(project, "claim")["title"] == "a"
    assert b"in-progress" in project.board.read_bytes()[-200:]
