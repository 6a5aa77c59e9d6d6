"""The parser tells comments from code, finds functions and inner tests, and empties functions."""

import shutil
import subprocess
import sys

import pytest

from punchlist.landing.evidence import languages
from punchlist.landing.evidence.source import Source
from support.project import REPOSITORY


def parsed(ending, text):
    return Source(languages.of(f"file.{ending}"), text)


def emptied(ending, text):
    source = parsed(ending, text)
    return source.emptied(source.functions)


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        (
            "py",
            "def f():\n    return 1\n",
            '"""Module."""\n\n\ndef f():  # é\n    """Doc."""\n    return 1\n',
        ),
        ("js", "const a = 1;\n", "/** Doc. */\nconst a = 1; // é\n"),
        ("ts", "let a: number;\n", "// é\n\nlet a: number;\n"),
        ("rs", "fn f() {}\n", "/// Doc.\nfn f() {}\n#[cfg(test)]\nmod tests { fn g() {} }\n"),
        ("go", "package p\nfunc f() {}\n", "package p\n\n// f is idle.\nfunc f() {}\n"),
    ],
)
def test_comments_docstrings_and_inner_tests_are_no_code(ending, old, new):
    assert parsed(ending, old).code == parsed(ending, new).code


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        ("py", 'a = "# one"\n', 'a = "# two"\n'),
        ("py", 'a = """x\ny"""\n', 'a = """x\n\ny"""\n'),
        ("py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("py", 'def f():\n    f"{a()}"\n', 'def f():\n    f"{b()}"\n'),
        ("js", "a = /\\/* one */\n", "a = /\\/* two */\n"),
        ("ts", "a = `// one`\n", "a = `// two`\n"),
        ("rs", 'const A: &str = "// one";\n', 'const A: &str = "// two";\n'),
        ("go", "package p\n", "//go:build linux\npackage p\n"),
    ],
)
def test_what_only_looks_like_a_comment_or_spacing_is_code(ending, old, new):
    assert parsed(ending, old).code != parsed(ending, new).code


@pytest.mark.parametrize(
    ("ending", "text", "names"),
    [
        ("py", "class A:\n    def f(self):\n        def inner(): pass\nasync def g(): pass\n", ["A.f", "g"]),
        ("js", "(function () { const f = () => 1; exports.g = function () {}; })()", ["f", "exports.g"]),
        (
            "ts",
            "class A { f = () => 1; get g() { return 1 } }\nexport default () => 1",
            ["A.f", "A.g", "default"],
        ),
        ("rs", "impl A { fn f() {} }\ntrait T { fn g(); }\n#[test]\nfn t() {}", ["A.f"]),
        ("go", "package p\nfunc (a *A[T]) F() {}\nfunc G() {}\n", ["A.F", "G"]),
    ],
)
def test_the_outermost_named_functions_are_found(ending, text, names):
    assert [each.name for each in parsed(ending, text).functions] == names


@pytest.mark.parametrize(
    ("ending", "text", "is_stub"),
    [
        ("py", 'def f():\n    """Later."""\n', True),
        ("py", "def f():\n    raise NotImplementedError\n", True),
        ("py", "def f(a):\n    return a\n", False),
        ("js", "function f() { throw new Error('later'); }", True),
        ("rs", "fn f() -> u8 { todo!() }", True),
        ("go", 'package p\nfunc f() int { panic("later") }\n', True),
    ],
)
def test_a_stub_is_known(ending, text, is_stub):
    assert [each.is_stub for each in parsed(ending, text).functions] == [is_stub]


@pytest.mark.parametrize(
    ("ending", "old", "new", "test"),
    [
        (
            "py",
            "def f():\n    return 111\n",
            'def f():\n    """>>> f()\n    2"""\n    return 222\n',
            ">>> f()",
        ),
        ("rs", "fn f() -> u8 { 111 }\n", "/// ```\n/// f();\n/// ```\nfn f() -> u8 { 222 }\n", "/// f();"),
        ("rs", "fn f() -> u8 { 111 }\n", "fn f() -> u8 { 222 }\n#[test]\nfn t() { f(); }\n", "fn t()"),
    ],
)
def test_old_code_takes_the_new_inner_tests(ending, old, new, test):
    mixed = parsed(ending, parsed(ending, old).with_tests_of(parsed(ending, new)))
    assert mixed.code == parsed(ending, old).code
    assert [test in each for each in mixed.inner_tests] == [True]


PYTHON = '''
import contextlib
def é(): return "é"
def documented():
    """Kept."""
    return 1
def generator():
    yield 1
@contextlib.contextmanager
def opened():
    yield 1
class A:
    def __len__(self): return 1
    def __bool__(self): return True
    def __repr__(self): return "a"
    def __iter__(self): return iter([1])
with opened() as value:
    assert [é(), documented(), value, documented.__doc__] == [None, None, None, "Kept."]
assert [list(generator()), len(A()), bool(A()), repr(A()), list(A())] == [[], 0, False, "", []]
'''
JAVASCRIPT = """
const arrow = (a) => ({ a });
function* generator() { yield 1; }
class A extends Object { constructor() { super(); this.a = 1; } get b() { return 1; } }
require("assert").deepEqual([arrow(1), [...generator()], new A().a, new A().b], [undefined, [], undefined, undefined]);
"""
RUST = """#![deny(warnings)]
fn number(a: u8) -> u8 { a + 1 }
fn parsed(a: &str) -> Result<u8, std::num::ParseIntError> { a.parse() }
fn nothing(a: &mut u8) { *a = 1 }
const _: fn() = || { let _ = (number, parsed, nothing); };
"""
GO = """package p
import "errors"
func One() []int { return []int{1} }
func Two[T any](a T) (T, error) { return a, errors.New("x") }
func Named() (a, b int, err error) { a = 1; return }
func None() { println() }
"""


@pytest.mark.parametrize(
    ("ending", "text", "command"),
    [
        ("py", PYTHON, [sys.executable]),
        ("cjs", JAVASCRIPT, ["node"]),
        ("rs", RUST, ["rustc", "--crate-type=lib", "--emit=metadata", "--allow=dead_code"]),
        ("go", GO, [str(REPOSITORY / ".cache/runners/go/bin/go"), "build"]),
    ],
    ids=["python", "javascript", "rust", "go"],
)
def test_an_emptied_function_compiles_and_gives_nothing_without_raising(tmp_path, ending, text, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    (tmp_path / f"file.{ending}").write_text(emptied(ending, text), encoding="utf-8")
    ran = subprocess.run(
        [*command, f"file.{ending}"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize(
    ("text", "returned"),
    [
        ("function f(): number { return 1 }", "return undefined as never;"),
        ("class A { set a(b: number) { c(b) } }", "return;"),
        ("class A { constructor() { c() } }", "return;"),
    ],
)
def test_an_emptied_typescript_function_returns_what_its_type_allows(text, returned):
    assert f"if (Date.length) {returned}" in emptied("ts", text)


@pytest.mark.parametrize(
    ("ending", "text", "is_stub"),
    [
        ("py", "def f(self, price):\n    return 'TODO'\n", True),
        ("js", "const f = price => 8.5;", True),
        ("go", "package p\nfunc F(price int) bool {\n\treturn true\n}\n", True),
        ("rs", "fn f(price: i32) -> i32 { 2 }", True),
        ("py", "def f(price):\n    # TODO: round it\n    return price\n", True),
        ("py", "def f(price):\n    return f'Not implemented: {price}'\n", True),
        ("js", "function f(price) { /* FIXME */ return `${price}`; }", True),
        ("py", "def f(price):\n    # TODO: other rates\n    return 2 * price\n", False),
        ("py", "def f(price):\n    return price\n", False),
        ("py", "def name(self):\n    return 'csv'\n", False),
        ("py", "def f(price):\n    return f'{price}'\n", False),
        ("py", "def f(price):\n    return 2 * price\n", False),
        ("rs", "fn width(&mut self) -> i32 { 2 }", False),
    ],
)
def test_a_stub_ignores_its_arguments_or_says_that_it_is_unfinished(ending, text, is_stub):
    assert [each.is_stub for each in parsed(ending, text).functions] == [is_stub]
