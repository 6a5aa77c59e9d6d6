"""Each test's outcome, from the real runners. `make test-runners` installs those that are missing."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from punchlist.config import project as projects
from punchlist.execution import executors, runners
from punchlist.execution.executor import Place, from_settings
from punchlist.execution.runners import reports
from punchlist.model.errors import PunchlistError
from punchlist.model.outcomes import Report
from support.project import PYTHON, REPOSITORY

INSTALLED = (REPOSITORY / ".cache/runners").resolve()
PASSED, FAILED, SKIPPED, EXPECTED = "passed", "failed", "skipped", "expected_failure"


class Run(NamedTuple):
    code: int
    output: str
    report: Report | None

    @property
    def outcomes(self):
        assert self.report and self.report.is_complete, self.output
        return self.report.outcomes


@pytest.fixture
def check(project, tmp_path, monkeypatch):
    folders = [Path(PYTHON).parent, os.environ["PATH"], INSTALLED / "go/bin", INSTALLED / "rust/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))

    def run(line, selection=None):
        executor = executors.at(
            projects.find(project.root), Place(str(project.root), str(tmp_path / "scratch"))
        )
        printed = []
        with runners.reporting(executor, from_settings(line, 300), selection) as (program, read):
            code = executor.run(program, printed.append)
            return Run(code, b"".join(printed).decode(), read())

    return run


def require(program):
    if not shutil.which(program):
        stop = pytest.fail if os.environ.get("REQUIRE_RUNNERS") else pytest.skip
        stop(f"{Path(program).name} is missing. `make test-runners` installs it.")


def of_file(file, outcomes):
    return {test: status for test, status in outcomes.items() if test.startswith(file)}


@pytest.fixture
def pytests(project):
    project.write("src/shop.py", "PRICE = 2")
    project.write("pytest.ini", "[pytest]")
    project.write("tests/test_other.py", "def test_other(): pass")
    project.write(
        "tests/test_shop.py",
        """
        import pytest, shop
        @pytest.mark.parametrize("price", [1, 2])
        def test_price(price): assert shop.PRICE == price
        class TestLater:
            @pytest.mark.skip
            def test_skipped(self): pass
            @pytest.mark.xfail
            def test_known(self): assert False
        """,
    )
    return {
        "tests/test_other.py::test_other": PASSED,
        "tests/test_shop.py::test_price[1]": FAILED,
        "tests/test_shop.py::test_price[2]": PASSED,
        "tests/test_shop.py::TestLater::test_skipped": SKIPPED,
        "tests/test_shop.py::TestLater::test_known": EXPECTED,
    }


@pytest.mark.parametrize(
    "line", ["make test", f"PYTHONPATH=src {PYTHON} -m pytest -n 2"], ids=["make", "xdist"]
)
def test_pytest_reports_under_the_checks_own_pythonpath(project, check, pytests, line):
    project.write("Makefile", "test:\n\tPYTHONPATH=src pytest\n")
    run = check(line)
    assert run.code and run.outcomes == pytests
    assert "assert 2 == 1" in run.report.messages["tests/test_shop.py::test_price[1]"]


@pytest.mark.parametrize("options", ["-n 1", "tests/test_other.py tests/test_shop.py tests/test_new.py"])
def test_pytest_runs_only_the_selection_and_goes_on_after_failures(project, check, pytests, options):
    project.write("tests/test_new.py", "import missing")
    run = check(f"PYTHONPATH=src pytest -x {options}", ["tests/test_new.py", "tests/test_shop.py"])
    assert run.outcomes == of_file("tests/test_shop.py", pytests) | {"tests/test_new.py": FAILED}


def test_a_pytest_that_a_test_starts_is_no_part_of_the_check(project, check):
    project.write("inner.py", "def test_inner(): assert False")
    project.write(
        "test_outer.py",
        """
        import subprocess, pytest
        def test_outer():
            assert subprocess.run(["pytest", "inner.py"]).returncode == pytest.main(["inner.py"]) == 1
        """,
    )
    assert check("pytest").outcomes == {"test_outer.py::test_outer": PASSED}


def test_a_run_that_is_cut_short_is_incomplete(project, check):
    project.write("test_exit.py", "import os\ndef test_exit(): os._exit(0)")
    run = check("pytest")
    assert (run.code, run.report.is_complete) == (0, False)


def test_unittest_reports(project, check):
    project.write("tests/test_new.py", "import missing")
    project.write(
        "tests/test_class.py",
        """
        import unittest
        class Unready(unittest.TestCase):
            setUpClass = classmethod(lambda _: 1 / 0)
            def test_never(self): pass
        """,
    )
    project.write(
        "tests/test_shop.py",
        """
        import unittest
        class Shop(unittest.TestCase):
            def test_bad(self):
                with self.subTest(1): self.assertEqual(1, 2)
            def test_good(self): pass
            @unittest.skip("")
            def test_skipped(self): pass
            @unittest.expectedFailure
            def test_known(self): self.fail()
        """,
    )
    statuses = {"bad": FAILED, "good": PASSED, "skipped": SKIPPED, "known": EXPECTED}
    expected = {f"tests/test_shop.py::Shop::test_{name}": status for name, status in statuses.items()}
    expected |= {"tests/test_new.py": FAILED}
    line = "python -m unittest discover -s tests"
    assert check(line).outcomes == expected | {"tests/test_class.py": FAILED}
    assert check(f"{line} -f", ["tests/test_new.py", "tests/test_shop.py"]).outcomes == expected


def test_unittest_imports_only_the_selection_unless_that_has_doctests(project, check):
    project.write("shop.py", 'def two():\n    """\n    >>> two()\n    2\n    """\n    return 2\n')
    project.write(
        "test_docs.py",
        """
        import doctest
        open("imported", "w").close()
        def load_tests(*_): return doctest.DocTestSuite("shop")
        """,
    )
    project.write(
        "test_one.py", "import unittest\nclass One(unittest.TestCase):\n    def test_it(self): pass"
    )
    assert check("python -m unittest", ["test_one.py"]).outcomes == {"test_one.py::One::test_it": PASSED}
    assert not (project.root / "imported").exists()
    assert check("python -m unittest", ["shop.py"]).outcomes == {"shop.py::shop.two": PASSED}


def test_junit_files_are_read(project, check, pytests):
    check("PYTHONPATH=src pytest --junitxml=build/deep/TEST-all.xml")
    report = reports.of_junit(reports.junit_files(str(project.root), "build/**/TEST-*.xml"))
    assert sorted(report.outcomes.values()) == sorted(pytests.values())
    assert report.failed == ["tests.test_shop::test_price[1]"]
    assert reports.of_junit([project.write("cut.xml", "<testsuite><testcase")]) is None


def test_a_report_past_the_limit_is_refused(project, check):
    os.truncate(project.write("big.xml", ""), reports.MAX_SIZE + 1)
    with pytest.raises(PunchlistError, match="past the limit"):
        reports.junit_files(str(project.root), "*.xml")
    with pytest.raises(PunchlistError, match="past the limit"):
        check('cp big.xml "$PUNCHLIST_REPORTS/big.jsonl"')


def test_a_runner_that_is_not_understood_gives_no_report(check):
    require("node")
    assert check("""python -c 'import unittest' && node -e 'console.log("ok 1")'""") == (0, "ok 1\n", None)


def test_node_still_starts_under_its_permission_model(check):
    require("node")
    line = "node $(node --help | grep -Eom1 -e '--(experimental-)?permission') -e 1"
    assert check(line).code == 0


def test_nodes_runner_reports(project, check):
    require("npm")
    project.write("package.json", json.dumps({"scripts": {"test": "NODE_OPTIONS=--no-warnings node --test"}}))
    project.write("new.test.js", "require('./missing')")
    project.write(
        "shop.test.js",
        """
        const { describe, it, test } = require("node:test"), assert = require("assert");
        describe("shop", () => {
          it("adds", () => assert.equal(1, 2));
          it("adds", () => {});
          it.skip("later", () => {});
        });
        test("parent", (t) => t.test("child", () => {}));
        test("known", { todo: true }, () => assert.fail());
        """,
    )
    expected = {
        "shop.test.js::shop::adds": FAILED,
        "shop.test.js::shop::adds[2]": PASSED,
        "shop.test.js::shop::later": SKIPPED,
        "shop.test.js::parent": PASSED,
        "shop.test.js::parent[child]": PASSED,
        "shop.test.js::known": EXPECTED,
    }
    run = check("npm test")
    assert run.code == 1 and run.outcomes == expected | {"new.test.js": FAILED}
    assert "1 == 2" in run.report.messages["shop.test.js::shop::adds"]
    assert check("node shop.test.js").outcomes == expected
    run = check("node --test --test-reporter=tap", ["shop.test.js"])
    assert run.outcomes == expected and run.output.startswith("TAP version")


@pytest.mark.parametrize(
    ("runner", "failing", "options", "settings"),
    [
        ("jest", "failing", "--bail -i", "module.exports = { reporters: ['default', './own.cjs'] }"),
        (
            "vitest",
            "fails",
            "run --bail=1",
            "export default { test: { globals: true, reporters: ['default', './own.cjs'] } }",
        ),
    ],
    ids=["jest", "vitest"],
)
def test_jest_and_vitest_report_beside_the_persons_reporters(
    project, check, runner, failing, options, settings
):
    require(INSTALLED / "node_modules/.bin" / runner)
    (project.root / "node_modules/.bin").mkdir(parents=True)
    for name in (runner, f".bin/{runner}"):
        (project.root / "node_modules" / name).symlink_to(INSTALLED / "node_modules" / name)
    project.write("package.json", json.dumps({"scripts": {"test": f"NODE_OPTIONS=--no-warnings {runner}"}}))
    project.write("jest.config.js" if runner == "jest" else "vitest.config.mjs", settings)
    project.write("own.cjs", "module.exports = class { constructor() { console.log('own reporter') } }")
    project.write("new.test.js", "require('./missing')")
    project.write("other.test.js", "test('other', () => {})")
    project.write(
        "shop.test.js",
        f"""
        describe("shop", () => {{
          test("bad", () => expect(1).toBe(2));
          test("good", () => expect(1).toMatchSnapshot());
          test.skip("later", () => {{}});
        }});
        test.{failing}("known", () => expect(1).toBe(2));
        """,
    )
    expected = {
        "new.test.js": FAILED,
        "shop.test.js::shop::bad": FAILED,
        "shop.test.js::shop::good": FAILED,  # for want of its snapshot
        "shop.test.js::shop::later": SKIPPED,
        "shop.test.js::known": EXPECTED,
    }
    run = check(f"node_modules/.bin/{runner} {options} -u", ["new.test.js", "shop.test.js"])
    assert run.outcomes == expected and not (project.root / "__snapshots__").exists()
    run = check("npm test -- -u")
    assert run.outcomes == expected | {"shop.test.js::shop::good": PASSED, "other.test.js::other": PASSED}
    assert run.code == 1 and "own reporter" in run.output and "1 skipped" in run.output
    assert "2" in run.report.messages["shop.test.js::shop::bad"]


@pytest.mark.parametrize("release", ["mocha/bin/mocha.js", "mocha-3/bin/mocha"])
def test_mocha_reports(project, check, release):
    require(INSTALLED / "node_modules/.bin/mocha")
    mocha = f"node {INSTALLED}/node_modules/{release}"
    project.write("test/other.js", "it('other', () => {})")
    project.write("test/set-up.js", "before(() => { global.price = 2 })")
    project.write(
        "test/shop.js",
        """
        const assert = require("assert");
        describe("shop", () => {
          it("bad", () => assert.equal(1, 2));
          it("good", () => assert.equal(price, 2));
          it.skip("later", () => {});
        });
        """,
    )
    shop = {
        "test/shop.js::shop::bad": FAILED,
        "test/shop.js::shop::good": PASSED,
        "test/shop.js::shop::later": SKIPPED,
    }
    run = check(f"{mocha} --trace-deprecation --reporter tap")
    assert run.code and run.outcomes == shop | {"test/other.js::other": PASSED} and "1..4" in run.output
    assert "1 == 2" in run.report.messages["test/shop.js::shop::bad"]
    assert check(f"{mocha} --bail", ["test/shop.js"]).outcomes == shop
    project.write("test/new.js", "require('./missing')")
    assert check(mocha, ["test/new.js"]).outcomes == {"test/new.js": FAILED}


def unchanged(project, check, line):
    """Runs a check, which must print and return what it does without us."""

    def steady(output):
        return re.sub(r"\d+\.\d+s|\(cached\)|\(\d+\)", "", output)

    run = check(line)
    plain = project.spawn("sh", "-c", f"exec 2>&1; {line}")
    assert (steady(run.output), run.code) == (steady(plain.communicate()[0]), plain.returncode)
    return run


def test_go_reports_and_prints_as_usual(project, check):
    require("go")
    project.write("go.mod", "module example.test/shop\ngo 1.20")
    project.write("other/other_test.go", 'package other\nimport "testing"\nfunc TestOther(t *testing.T) {}')
    project.write(
        "cart/cart_test.go",
        """
        package cart
        import "testing"
        func TestSum(t *testing.T) {
            t.Run("bad one", func(t *testing.T) { t.Error("got 1") })
            t.Run("good", func(t *testing.T) { t.Log("unseen") })
        }
        func TestLater(t *testing.T) { t.Skip() }
        """,
    )
    cart = {
        "cart::TestSum": FAILED,
        "cart::TestSum[bad_one]": FAILED,
        "cart::TestSum[good]": PASSED,
        "cart::TestLater": SKIPPED,
    }
    other = {"other::TestOther": PASSED}
    run = unchanged(project, check, "go test -vet=off ./...")
    assert run.outcomes == cart | other and "got 1" in run.report.messages["cart::TestSum[bad_one]"]
    assert unchanged(project, check, "go test -C other -vet=off -v -run Other").outcomes == other
    run = check("go test -vet=off ./other -json")
    assert run.outcomes == other and "(cached)" in json.loads(run.output.splitlines()[-2])["Output"]
    project.write("new/new_test.go", "package new\nvar _ = missing")
    run = check("go test -vet=off -failfast ./...", ["cart/cart_test.go", "new/new_test.go"])
    assert run.outcomes == cart and "undefined: missing" in run.output


def test_cargo_reports_and_prints_as_usual(project, check):
    require("cargo")
    project.write("Cargo.toml", '[workspace]\nmembers = ["my-shop"]\nresolver = "2"')
    project.write("my-shop/Cargo.toml", '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"')
    project.write("my-shop/tests/outer.rs", "#[test] #[should_panic] fn panics() { panic!() }")
    project.write(
        "my-shop/src/lib.rs",
        """
        /// ```
        /// assert_eq!(my_shop::price(), 2);
        /// ```
        pub fn price() -> u8 { 2 }
        #[cfg(test)]
        mod tests {
            #[test] fn bad() { println!("test fake ... ok"); assert_eq!(super::price(), 1) }
            #[test] fn good() {}
            #[test] #[ignore = "later"] fn later() {}
        }
        """,
    )
    statuses = {"bad": FAILED, "good": PASSED, "later": SKIPPED}
    unit = {f"my-shop/src/lib.rs::tests::{name}": status for name, status in statuses.items()}
    run = check("cargo test -q", ["my-shop/src/lib.rs"])
    others = {"my-shop/tests/outer.rs::panics": PASSED, "my-shop/src/lib.rs::price[doctest 1]": PASSED}
    assert (
        run.outcomes == unit | others and "left: 2" in run.report.messages["my-shop/src/lib.rs::tests::bad"]
    )
    assert run.code == 101 and "Running" not in run.output and "tests::good" not in run.output
    assert unchanged(project, check, "RUST_BACKTRACE=0 cargo test -- --test-threads=1").outcomes == unit
    assert check("cargo test --lib -- --test-threads=1 --nocapture").outcomes == unit
    project.write("my-shop/src/lib.rs", "fn broken() { missing() }")
    run = check("cargo test")
    assert run.outcomes == {} and "cannot find function" in run.output


def test_runners_report_from_the_sandbox(project, check, pytests, tmp_path, monkeypatch):
    require("node")
    require("go")
    monkeypatch.delenv("PUNCHLIST_SANDBOX")
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    project.configure("[sandbox]\nnetwork = false")
    if not executors.is_sandboxed(projects.find(project.root)):
        pytest.skip("This machine has no sandbox.")
    project.write("one.test.js", "require('node:test')('one', () => {})")
    run = check("PYTHONPATH=src pytest; node --test one.test.js; go test -h; echo in $PUNCHLIST_SANDBOXED")
    assert run.outcomes == pytests | {"one.test.js::one": PASSED}
    assert f"in {project.root}" in run.output and "usage: go test" in run.output
