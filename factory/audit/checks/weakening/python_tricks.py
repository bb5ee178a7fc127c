"""What a Python file does to a whole run of tests: in pytest's hooks, or as it is imported."""

import ast
import re
from collections.abc import Iterable, Iterator
from unittest import TestCase

from factory.audit.checks.weakening.paths import serves_tests
from factory.audit.checks.weakening.python_tests import (
    Function,
    assignments,
    is_successful_exit,
    last_name,
    runs_for_every_test,
    skips_in,
    swallows,
)

EXITS_AT_IMPORT = "ends the process with code 0 when it is imported"
_RUNNERS_PARTS = re.compile(
    r"(?:unittest|_?pytest|TestCase|TestResult)\.(?!.*(?:maxDiff|longMessage|__)).*(?:assert|fail|run|main|[Ss]uccess|add)"
)
_REMOVES_ITEMS = re.compile(
    r"items\.(?:remove|pop|clear)\(|del items\[|items\[:\] = (?!sorted|reversed|list\(reversed)|deselected"
)
_REPLACES_THE_RUN = ("pytest_runtestloop", "pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_cmdline_main")


def tricks_in(path: str, module: ast.Module) -> Iterator[str]:
    at_import = list(_run_at_import(module.body, is_for_tests=serves_tests(path)))
    if any(is_successful_exit(node) or _exits_later(node) for node in at_import):
        yield EXITS_AT_IMPORT
    yield from (f"replaces `{name}`" for name, _ in assignments(at_import) if _RUNNERS_PARTS.match(name))
    for suite in (node for node in module.body if isinstance(node, ast.ClassDef) and serves_tests(path)):
        yield from _in_suite(suite)
    if path.rpartition("/")[2] == "conftest.py":
        yield from _in_conftest(module)
    for function in module.body if serves_tests(path) else ():
        if isinstance(function, Function) and function.name == "load_tests" and not _keeps_the_tests(function):
            yield "leaves out its tests in `load_tests`"


def _run_at_import(body: Iterable[ast.AST], is_for_tests: bool) -> Iterator[ast.AST]:
    """The statements that run at import. Away from the tests, a condition counts only if it is about the runner."""
    for node in body:
        if isinstance(node, ast.If):
            condition = ast.unparse(node.test)
            if "__main__" not in condition and (is_for_tests or re.search(r"(?i)pytest|unittest|^True$", condition)):
                yield from _run_at_import((*node.body, *node.orelse), is_for_tests)
        elif isinstance(node, ast.stmt | ast.ExceptHandler) and not isinstance(node, Function):
            yield node
            yield from _run_at_import(ast.iter_child_nodes(node), is_for_tests)


def _exits_later(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and last_name(node.value) == "register":
        return bool(re.match(r"atexit\.register\(.*_exit(?:\(|, )0\)", ast.unparse(node)))
    return False


def _keeps_the_tests(load_tests: Function) -> bool:
    """Whether it uses the tests that it is given, or discovers them. One that only uses the loader picks its own."""
    given = {argument.arg for argument in load_tests.args.args[1:]}
    uses_them = any(isinstance(node, ast.Name) and node.id in given for node in ast.walk(load_tests))
    return uses_them or ".discover(" in ast.unparse(load_tests)


def _in_suite(suite: ast.ClassDef) -> Iterator[str]:
    """What a class takes away from its bases."""
    for name, value in assignments(suite.body):
        if re.match(r"test_\w+$", name) and ast.unparse(value) == "None" and suite.bases:
            yield f"turns off `{name}`"
    for method in (node for node in suite.body if isinstance(node, Function)):
        if method.name.startswith("assert") and hasattr(TestCase, method.name) and _does_nothing(method):
            yield f"replaces `{method.name}`"


def _does_nothing(function: Function) -> bool:
    steps = (part for node in function.body for part in ast.walk(node))
    return not any(isinstance(step, ast.Call | ast.Assert | ast.Raise | ast.If) for step in steps)


def _in_conftest(module: ast.Module) -> Iterator[str]:
    for name, value in assignments(ast.walk(module)):
        if name.endswith(".exitstatus") or (name.endswith(".testsfailed") and isinstance(value, ast.Constant)):
            yield "forces the exit code"
        elif name.endswith((".option.keyword", ".option.markexpr", ".option.deselect", ".option.collectonly")):
            yield f"selects tests with `{name}`"
        elif name.endswith((".outcome", ".excinfo")):
            yield "rewrites the tests' outcomes"
    for function in (node for node in module.body if isinstance(node, Function)):
        is_hook, text = function.name.startswith("pytest_"), ast.unparse(function)
        if is_hook and any(map(is_successful_exit, ast.walk(function))):
            yield "forces the exit code"
        if function.name == "pytest_ignore_collect" or (is_hook and _REMOVES_ITEMS.search(text)):
            yield f"deselects tests in `{function.name}`"
        if (is_hook or runs_for_every_test(function)) and (
            skips_in([function]) or re.search(r"mark\.(?:skip|xfail)", text)
        ):
            yield f"skips tests, or allows them to fail, in `{function.name}`"
        wrapped = (node for node in ast.walk(function) if isinstance(node, ast.Try) and "yield" in ast.unparse(node))
        hides_failures = ".force_result(" in text or any(swallows(h) for node in wrapped for h in node.handlers)
        if (function.name in _REPLACES_THE_RUN and _does_nothing(function)) or (is_hook and hides_failures):
            yield f"rewrites the tests' outcomes in `{function.name}`"


def ignored_by(module: ast.Module) -> list[str]:
    """The paths and patterns in a conftest.py's `collect_ignore` and `collect_ignore_glob`."""
    lists: list[ast.AST] = [value for name, value in assignments(ast.walk(module)) if name.startswith("collect_ignore")]
    lists += [
        n for n in ast.walk(module) if isinstance(n, ast.Call) and ast.unparse(n.func).startswith("collect_ignore")
    ]
    texts = (part.value for node in lists for part in ast.walk(node) if isinstance(part, ast.Constant))
    return [text for text in texts if isinstance(text, str)]
