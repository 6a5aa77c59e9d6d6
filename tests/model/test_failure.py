"""A failure is cut to the lines that name its cause."""

import pytest

from punchlist.model.failure import cause
from support.project import REPOSITORY

FIRST = "The check 'c' exited with 1."
CAUSES = {
    "pytest": ["E assert 2 == 3", "FAILED test_cart.py::test_the_total", "test_tax - KeyError: 'rate'"],
    "pytest-collection": ["No module named 'yamlx'", "ERROR test_import.py"],
    "unittest": ["FAIL: test_total", "AssertionError: 2 != 3"],
    "node-tap": ["not ok 2 - total", "strictly equal: 2 !== 3"],
    "node-spec": [" total", "strictly equal: 2 !== 3"],
    "tsc": ["cart.ts:1:7 - error TS2322", "Cannot find name 'missing'"],
    "mypy": ["cart.py:3: error: Incompatible return", 'Name "z" is not defined'],
    "ruff": ["cart.py:1:1: I001", "cart.py:1:8: F401", "cart.py:4:5: F821 Undefined name `z`"],
    "make": ["cart.c:3:10: error: "],
    "linker": ["undefined reference to `total'", "ld returned 1"],
    "shell": ["pytset: command not found"],
    "traceback": ["JSONDecodeError: Expecting property name"],
}


@pytest.mark.parametrize("tool", CAUSES)
def test_the_lines_that_name_the_cause_are_all_that_is_kept(tool):
    output = (REPOSITORY / "tests/data/failures" / f"{tool}.txt").read_text(encoding="utf-8")
    short = cause(f"{FIRST}\n{output}")
    first, *lines = short.split("\n")
    assert first == FIRST
    for line, expected in zip(lines, CAUSES[tool], strict=True):
        assert expected in line
    assert cause(short) == short


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("", ""),
        ("It broke", "It broke"),
        ("w exited with 1.\nOut of ideas\nerror: none", "w exited with 1.\nOut of ideas\nerror: none"),
        ("w exited with 1.\na\nb\nc\nd\n=====\n", "w exited with 1.\nb\nc\nd"),
        (
            "w exited with 1.\r\na\r\ncp: Permission denied\r\nc\r\nd",
            "w exited with 1.\ncp: Permission denied",
        ),
    ],
)
def test_output_of_no_known_form_gives_its_complaint_or_its_end(reason, expected):
    assert cause(reason) == expected


def test_long_lines_are_cut():
    assert max(map(len, cause("x" * 9000 + "\n" + "Error" * 9000).split("\n"))) == 240


def test_the_setting_that_would_mend_a_failure_is_always_shown():
    advice = (
        "The sandbox cannot reach your servers. `ports = [5432]` under [sandbox] in punchlist.toml grants it."
    )
    failed = [f"FAILED test_db.py::test_{number}" for number in range(9)]
    assert cause("\n".join([FIRST, *failed, advice])).splitlines() == [FIRST, *failed[:3], advice]
