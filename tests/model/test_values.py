import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from punchlist.model import fields, paths, tags, times
from punchlist.model.status import state_of
from punchlist.model.task import derive_id
from punchlist.tasks import patterns
from support.project import refused


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ("In Progress", "active"),
        ("in_progress", "active"),
        ("✅ **DONE**", "done"),
        ("Done ✅", "done"),
        ("Done!", "done"),
        ("done?", "open"),
        ("On-Hold", "blocked"),
        ("won't fix", "cancelled"),
        ("coding", "open"),
        ("undone", "open"),
    ],
)
def test_the_state_follows_from_the_status(status, state):
    assert state_of(status) == state


@pytest.mark.parametrize(
    ("typed", "number"),
    [("P1", 1), ("High", 1), ("**low**", 3), ("-2", -2), (0.5, 0.5), ("none", None), (0, 0)],
)
def test_a_priority_is_a_number_or_a_name(typed, number):
    assert fields.clean_value("priority", typed) == number


@pytest.mark.parametrize("typed", ["soon", "nan", "1e999", "1,5", True])
def test_any_other_priority_is_refused(typed):
    with refused("invalid_input"):
        fields.clean_value("priority", typed)


def test_a_misspelled_kind_of_proof_is_not_taken_for_words():
    with refused("invalid_input", "Did you mean 'commit'"):
        fields.clean_value("proof", "comit:4f2a9c1")
    assert fields.clean_value("proof", "https://example.com/1").kind == "text"


def test_an_id_is_the_same_in_every_clone_and_unicode_form():
    assert derive_id("caf\u00e9") == derive_id("cafe\u0301") != derive_id("caf\u00e9", salt=1)


EXPRESSIONS = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.one_of(
        inner.map("not {}".format),
        inner.map("({})".format),
        st.tuples(inner, st.sampled_from(["and", "or"]), inner).map(" ".join),
    ),
)


@given(EXPRESSIONS, st.sets(st.sampled_from("abc")))
def test_a_tag_expression_means_what_it_does_in_python(expression, held):
    assert tags.matcher(expression)(held) == eval(expression, {tag: tag in held for tag in "abc"})


@pytest.mark.parametrize("expression", ["a and", "(a", "a)", "and a", '"a', "not"])
def test_a_broken_tag_expression_is_refused(expression):
    with refused("invalid_tags"):
        tags.matcher(expression)


def test_patterns_have_lookaheads_and_named_groups():
    assert patterns.searcher(r"^(?!test)(?<stem>\w+)\.py$")("main.py")


@pytest.mark.parametrize(
    "pattern",
    [
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"(\w+ )+" * 30,
        r"(?i)[[:alpha:]]{2,40}\d{4}",
        "a{0,999999}",
    ],
)
def test_an_ordinary_pattern_is_within_the_limits(pattern):
    patterns.searcher(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        "(a{999}[(]){999}",
        r"(a{999}\(){999}",
        "(a{999}[[:alpha:](]){999}",
        "(a{999}(?#()){999}",
        "(a{999})(?i){999}",
        "(?x)(a{999}) # (\n {999}",
        "(?x)a{9#\n999999}",
        "(?fi)[a-z]{9999}",
    ],
)
def test_no_spelling_hides_a_patterns_repeats(pattern):
    with refused("limit_exceeded", "multiply"):
        patterns.searcher(pattern)


@pytest.mark.parametrize(("typed", "seconds"), [("90", 90), ("1h30m", 5400), ("2 days", 172_800)])
def test_durations(typed, seconds):
    assert times.duration(typed) == seconds


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("src", "src/a.py", True),
        ("src/*.py", "./src/A.py", True),
        ("src/**/x.py", "src/deep/er/x.py", True),
        ("src/a.py", "src/b.py", False),
        ("src", "src2", False),
    ],
)
def test_paths_overlap_when_they_may_name_one_file(one, other, meet):
    assert paths.overlap([one], [other]) == paths.overlap([other], [one]) == meet


def test_other_threads_run_during_a_search():
    search, turns = patterns.searcher(r"(.*)\1\1[xy]"), 0
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(search, "a" * 60_000)
        while not outcome.done():
            turns += 1
            time.sleep(0.001)
    assert outcome.exception().code == "limit_exceeded"
    assert turns > 10
