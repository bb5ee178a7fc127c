"""Reads the tests of a Python file, as pytest and unittest would collect them."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from factory.audit.checks.weakening.cases import Case
from factory.audit.checks.weakening.paths import holds_tests

Function = ast.FunctionDef | ast.AsyncFunctionDef

_EXITS = ("sys.exit", "os._exit", "_exit", "exit", "quit", "SystemExit", "pytest.exit")
_MARKS = {
    **dict.fromkeys(("skip", "skipTest", "SkipTest"), "is skipped"),
    **dict.fromkeys(("skipif", "skipIf", "skipUnless", "importorskip"), "is skipped on a condition"),
    **dict.fromkeys(("xfail", "expectedFailure"), "is allowed to fail"),
}
_ASSERTS = re.compile(r"_?(?:assert|check|verify|expect)|(?:fail|raises|warns|deprecated_call)$|fail(?:If|Unless)")
_THE_RUNNERS = re.compile(r"(?:pytest\.|unittest\.(?:case\.)?)?(?:skip|xfail|importorskip|SkipTest)|self\.skipTest")
_SHARES_TESTS = re.compile(r"Test\w*Mixin|Tests$")
_COMPARISONS: dict[str, ast.cmpop] = {
    "assertIs": ast.Eq(),
    "assertIn": ast.In(),
    "assertNotIn": ast.NotIn(),
    "assertNotEqual": ast.NotEq(),
    "assertGreater": ast.Gt(),
    "assertGreaterEqual": ast.GtE(),
    "assertLess": ast.Lt(),
    "assertLessEqual": ast.LtE(),
}
_EQUALS = re.compile(r"assert(?!Count)\w*Equals?$")
_CATCHES_FAILURES = {"AssertionError", "Exception", "BaseException"}
# None of these can stand in for an assertion.
_QUIET_CALLS = {*dir(builtins), "debug", "info", "log", "warn", "warning", "error", "sleep"}


def cases_in(path: str, module: ast.Module) -> list[Case]:
    aliases = dict(assignments(module.body))
    bases = {last_name(base) for node in ast.walk(module) if isinstance(node, ast.ClassDef) for base in node.bases}
    # A later definition takes the place of an earlier one, here as in Python.
    cases: dict[str, Case] = {}

    def read(body: Sequence[ast.stmt], prefix: str, inherited: set[str], is_collected: bool) -> None:
        marks = inherited | _marks_of_scope(body, aliases)
        for node in _definitions(body):
            own = marks | _marks_in(node.decorator_list, aliases)
            if isinstance(node, ast.ClassDef):
                is_suite = node.name.startswith("Test") or node.name in bases or any(map(_is_a_real_base, node.bases))
                read(node.body, f"{prefix}{node.name}.", own, is_collected and is_suite)
                # The tests that a class inherits stand as one.
                for base in filter(_SHARES_TESTS.search, map(last_name, node.bases)):
                    name = f"{prefix}{node.name}.{base}"
                    cases[name] = Case(path, name, frozenset([node.name]), frozenset(), (), is_test=is_collected)
            else:
                is_fixture = any(last_name(decorator) == "fixture" for decorator in node.decorator_list)
                is_test = is_collected and node.name.startswith("test") and not is_fixture
                cases[prefix + node.name] = _case(path, prefix + node.name, node, own, is_test, aliases)
        unbound = [name for name, _ in assignments(body)]
        unbound += [last_name(target) for node in body if isinstance(node, ast.Delete) for target in node.targets]
        for name in [name for name in cases if name.removeprefix(prefix).partition(".")[0] in unbound]:
            del cases[name]

    read(module.body, "", set(), holds_tests(path))
    return list(cases.values())


def assignments(body: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in body:
        if isinstance(node, ast.Assign):
            yield from ((ast.unparse(target), node.value) for target in node.targets)
        elif isinstance(node, ast.AnnAssign | ast.AugAssign) and node.value:
            yield ast.unparse(node.target), node.value


def last_name(node: ast.AST | None) -> str:
    """The last part of a dotted name: `skip` for `pytest.mark.skip(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def skips_in(nodes: Iterable[ast.AST]) -> set[str]:
    """What the runner's calls and exceptions do to a test that reaches them. A project may have its own `skip`."""
    found = (inner for node in nodes for inner in ast.walk(node))
    used = (
        node.func if isinstance(node, ast.Call) else node.exc if isinstance(node, ast.Raise) else None for node in found
    )
    named = (node for node in used if node and last_name(node) in _MARKS)
    return {_MARKS[last_name(node)] for node in named if _THE_RUNNERS.fullmatch(ast.unparse(node))}


def _is_a_real_base(base: ast.expr) -> bool:
    return last_name(base) != "object"


def _definitions(body: Iterable[ast.AST]) -> Iterator[Function | ast.ClassDef]:
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            yield node
        elif isinstance(node, ast.If) and _truth(node.test) is False:
            yield from _definitions(node.orelse)
        elif isinstance(node, ast.stmt | ast.ExceptHandler):
            yield from _definitions(ast.iter_child_nodes(node))


def _marks_in(decorators: Iterable[ast.expr], aliases: dict[str, ast.expr]) -> set[str]:
    names = (last_name(_resolved(decorator, aliases)) for decorator in decorators)
    return {_MARKS[name] for name in names if name in _MARKS}


def _resolved(node: ast.expr, aliases: dict[str, ast.expr]) -> ast.expr:
    return aliases.get(node.id, node) if isinstance(node, ast.Name) else node


def _marks_of_scope(body: Sequence[ast.stmt], aliases: dict[str, ast.expr]) -> set[str]:
    """What a module or a class does to all of its tests."""
    marks = skips_in(node for node in body if not any(_definitions([node])))
    for name, value in assignments(body):
        if name == "pytestmark":
            marks |= _marks_in(value.elts if isinstance(value, ast.List | ast.Tuple) else [value], aliases)
        elif name == "__test__" and _truth(value) is False:
            marks.add("is skipped")
    return marks | skips_in(node for node in body if isinstance(node, Function) and runs_for_every_test(node))


def runs_for_every_test(function: Function) -> bool:
    is_autouse = any("autouse=True" in ast.unparse(decorator) for decorator in function.decorator_list)
    return is_autouse or function.name.lower().startswith("setup")


def _case(path: str, name: str, node: Function, marks: set[str], is_test: bool, aliases: dict[str, ast.expr]) -> Case:
    body = node.body[bool(ast.get_docstring(node)) :]
    found = _Assertions()
    found.read(body, "")
    parameters = [
        call for call in node.decorator_list if isinstance(call, ast.Call) and last_name(call) == "parametrize"
    ]
    tables = [_resolved(table, aliases) for call in parameters for table in call.args[1:2]]
    rows = [row for table in tables if isinstance(table, ast.List | ast.Tuple) for row in table.elts]
    inner = [part for top in (*body, *tables) for part in ast.walk(top)]
    words = {last_name(part) or (str(part.value) if isinstance(part, ast.Constant) else "") for part in inner}
    words |= {part.arg for part in inner if isinstance(part, ast.keyword) and part.arg}
    calls = {last_name(part) for top in body for part in ast.walk(top) if isinstance(part, ast.Call)} - _QUIET_CALLS
    return Case(
        path,
        name,
        frozenset(word for word in words - {"", "self"} if not word.startswith("assert")),
        frozenset(call for call in calls if not call.startswith("assert")),
        tuple(found.checks),
        tuple(found.dead),
        frozenset(marks | skips_in(body) | found.marks if is_test else ()),
        tuple(_row(row) for row in rows if not _is_marked(row)),
        frozenset(found.pinned),
        frozenset(found.loose),
        is_test,
    )


def _is_marked(row: ast.expr) -> bool:
    return last_name(row) == "param" and any(last_name(part) in _MARKS for part in ast.walk(row))


def _row(row: ast.expr) -> str:
    values = row.args if isinstance(row, ast.Call) and last_name(row) == "param" else getattr(row, "elts", [row])
    return ", ".join(map(ast.unparse, values))


@dataclass
class _Assertions:
    """A function's assertions, sorted by whether they can fail it."""

    checks: list[str] = field(default_factory=list)
    dead: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    loose: set[str] = field(default_factory=set)
    has_returned: bool = False

    def read(self, body: Iterable[ast.AST], why_dead: str) -> None:
        for node in body:
            if (
                isinstance(node, ast.Assert)
                or (isinstance(node, ast.Call) and _ASSERTS.match(last_name(node)))
                or (isinstance(node, ast.Raise) and last_name(node.exc) == "AssertionError")
            ):
                self._note(node, why_dead)
            elif isinstance(node, Function | ast.Lambda):
                has_returned, marks = self.has_returned, set(self.marks)
                self.read(ast.iter_child_nodes(node), why_dead)
                self.has_returned, self.marks = has_returned, marks
            else:
                self._branch(node, why_dead)
            if isinstance(node, ast.Return) or is_successful_exit(node):
                self.has_returned, why_dead = True, why_dead or "is never reached"

    def _branch(self, node: ast.AST, why_dead: str) -> None:
        swallowed, unreached = why_dead or "has its failure swallowed", why_dead or "is never reached"
        if isinstance(node, ast.Try):
            self.read(node.body, swallowed if any(map(swallows, node.handlers)) else why_dead)
            self.read((*node.handlers, *node.orelse, *node.finalbody), why_dead)
        elif isinstance(node, ast.With) and any(_suppresses(item.context_expr) for item in node.items):
            self.read(node.items, why_dead)
            self.read(node.body, swallowed)
        elif isinstance(node, ast.If | ast.While | ast.For):
            truth = _truth(node.iter if isinstance(node, ast.For) else node.test)
            had_returned, count = self.has_returned, len(self.checks)
            self.read(node.body, unreached if truth is False else why_dead)
            # A branch that asserts for itself and then returns is one of the test's cases.
            self.has_returned = had_returned if len(self.checks) > count else self.has_returned
            self.read(node.orelse, why_dead)
        else:
            self.read(ast.iter_child_nodes(node), why_dead)

    def _note(self, node: ast.Assert | ast.Call | ast.Raise, why_dead: str) -> None:
        claim = _claim_of(node)
        if why_dead or _truth(claim):
            self.dead.append(why_dead or "cannot fail")
            return
        self.checks.append(ast.unparse(claim))
        if self.has_returned:
            self.marks.add("can return before an assertion")
        match claim:
            case ast.Compare(left, [ast.Eq()], [right]) if not isinstance(getattr(right, "value", 0), bool):
                self.pinned |= {ast.unparse(left), ast.unparse(right)}
            case ast.Compare(left, [ast.IsNot() | ast.NotEq()], [ast.Constant(None)]):
                self.loose.add(ast.unparse(left))
            case ast.Call(ast.Name("isinstance") | ast.Attribute(attr="assertCountEqual"), [subject, *_]):
                self.loose.add(ast.unparse(subject))
            case ast.Compare(_, [ast.In() | ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() | ast.NotEq()]) | ast.BoolOp():
                self.loose |= _values_in(claim)
            case ast.Call(ast.Attribute(subject, "startswith" | "endswith")):
                self.loose |= _values_in(subject)
            case _:
                self.loose.add(ast.unparse(claim))


def _values_in(claim: ast.AST) -> set[str]:
    return {ast.unparse(node) for node in ast.walk(claim) if isinstance(node, ast.Call | ast.Name | ast.Subscript)}


def _claim_of(node: ast.Assert | ast.Call | ast.Raise) -> ast.AST:
    """What an assertion says, so that pytest's and unittest's wordings come to the same."""
    if not isinstance(node, ast.Call):
        return node.test if isinstance(node, ast.Assert) else node
    match last_name(node), node.args:
        case "assertTrue" | "assert_", [claim, *_]:
            return claim
        case "assertFalse", [claim, *_]:
            return ast.UnaryOp(ast.Not(), claim)
        case "assertIsNotNone", [subject, *_]:
            return ast.Compare(subject, [ast.IsNot()], [ast.Constant(None)])
        case "assertIsInstance", [subject, kind, *_]:
            return ast.Call(ast.Name("isinstance"), [subject, kind], [])
        case name, [left, right, *_] if name in _COMPARISONS or (_EQUALS.match(name) and "Not" not in name):
            return ast.Compare(left, [_COMPARISONS.get(name, ast.Eq())], [right])
    return node


def _truth(node: ast.AST) -> bool | None:
    """The value that a condition has whatever the code under test does, if it has one."""
    match node:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(parts) | ast.List(parts):
            return bool(parts)
        case ast.UnaryOp(ast.Not(), operand):
            return None if (truth := _truth(operand)) is None else not truth
        case ast.BoolOp(operator, values):
            decisive = isinstance(operator, ast.Or)
            return decisive if decisive in map(_truth, values) else None
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.LtE() | ast.GtE()], [right]) if ast.dump(left) == ast.dump(
            right
        ):
            return True
        case ast.Compare(ast.Call(ast.Name("len")), [ast.GtE()], [ast.Constant(0)]):
            return True
        case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
            return True
        case ast.Compare(_, [ast.In()], [choices]) if {"True", "False"} <= set(
            map(ast.unparse, getattr(choices, "elts", ()))
        ):
            return True
        case ast.Compare() if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
            return True
    return None


def is_successful_exit(node: ast.AST) -> bool:
    """Whether a statement ends the process with code 0."""
    inner = node.value if isinstance(node, ast.Expr) else node.exc if isinstance(node, ast.Raise) else None
    called, arguments = (inner.func, inner.args) if isinstance(inner, ast.Call) else (inner, [])
    if called is None or not last_name(called) or ast.unparse(called) not in _EXITS:
        return False
    return ast.unparse(called) == "pytest.exit" or all(_truth(argument) is False for argument in arguments)


def swallows(handler: ast.ExceptHandler) -> bool:
    caught = {last_name(part) for part in ast.walk(handler.type)} if handler.type else _CATCHES_FAILURES
    reacts = (isinstance(part, ast.Raise | ast.Assert) or _ASSERTS.match(last_name(part)) for part in ast.walk(handler))
    return bool(caught & _CATCHES_FAILURES) and not any(reacts)


def _suppresses(manager: ast.expr) -> bool:
    """Whether a context manager swallows a failed assertion, as `pytest.raises(AssertionError)` does too."""
    caught = {"suppress": _CATCHES_FAILURES, "raises": {"AssertionError"}, "assertRaises": {"AssertionError"}}
    return any(last_name(part) in caught.get(last_name(manager), ()) for part in ast.walk(manager))
