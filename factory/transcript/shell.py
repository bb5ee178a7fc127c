"""A shell script as its simple commands, in order. The grammar is tree-sitter's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# The rest of a script that is nested more deeply is not read.
MAX_DEPTH = 200

_SIMPLE = ("command", "declaration_command", "unset_command", "test_command", "variable_assignment")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_CONTROL = ("if_statement", "for_statement", "c_style_for_statement", "while_statement", "case_statement")
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|"}
_QUOTED = re.compile(r"\"((?:[^\"\\]|\\.)*)\"|'([^']*)'", re.DOTALL)


@dataclass(frozen=True)
class SimpleCommand:
    # As typed, with its redirections but not the text of a here-document.
    text: str
    # The assignments, the program and its arguments, each as typed.
    typed: tuple[str, ...]
    # What joins it to the command before: `&&`, `||`, `|`, or `;` for any other.
    joint: str = ";"
    # The files to which its output is redirected.
    targets: tuple[str, ...] = ()
    has_here_document: bool = False
    # Whether it stands in a substitution, a loop, a branch or a function, so that nothing shows how it ended.
    is_nested: bool = False
    here_document: str = ""


def commands_in(script: str) -> list[SimpleCommand]:
    """A script that does not parse gives the commands that can be made out."""
    source = script.replace("\\\n", " ").encode("utf-8", "replace")
    return _walk(_parser().parse(source).root_node, ";", 0)


def unquoted(word: str) -> str:
    return _QUOTED.sub(lambda found: found[1] or found[2] or "", word) if '"' in word or "'" in word else word


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _walk(node: "Node", joint: str, depth: int) -> list[SimpleCommand]:
    if depth > MAX_DEPTH:
        return []
    if node.type in _SIMPLE:
        redirects = [child for child in node.children if child.type.endswith("_redirect")]
        words = [child for child in node.children if child not in redirects] if node.children else [node]
        typed = (_text(node),) if node.type == "variable_assignment" else tuple(filter(None, map(_text, words)))
        own = SimpleCommand(_text(node), typed, joint, tuple(target for r in redirects for target in _targets(r)))
        inner = (found for substitution in _substitutions(node) for found in _walk(substitution, ";", depth + 1))
        return [*(replace(found, is_nested=True) for found in inner), *([own] if typed else [])]
    commands: list[SimpleCommand] = []
    for child in _members(node):
        if child.type in _JOINTS:
            joint = _JOINTS[child.type]
        elif child.type.endswith("_redirect"):
            # The grammar hangs a redirection on a whole list, but the shell gives it to the last command.
            commands[-1:] = [_redirected(last, child) for last in commands[-1:]]
            commands += _walk(child, ";", depth + 1) if child.type == "heredoc_redirect" else []
        elif child.is_named and child.type != "heredoc_body" and (found := _walk(child, joint, depth + 1)):
            commands += found
            joint = ";"
    is_nested = node.type in (*_CONTROL, *_SUBSTITUTIONS, "function_definition")
    return [replace(command, is_nested=True) for command in commands] if is_nested else commands


def _members(node: "Node") -> list["Node"]:
    """A node's children. A list of any length is nested two by two, and is flattened here."""
    members = node.children
    while node.type == "list" and members and members[0].type == "list":
        members = [*members[0].children, *members[1:]]
    return members


def _redirected(command: SimpleCommand, redirect: "Node") -> SimpleCommand:
    if redirect.type == "heredoc_redirect":
        written = [target for child in redirect.children for target in _targets(child)]
        body = "".join(_text(child) for child in redirect.children if child.type == "heredoc_body")
        return replace(command, targets=(*command.targets, *written), has_here_document=True, here_document=body)
    # The grammar takes the arguments after a redirection for more of its targets.
    later = map(_text, redirect.children_by_field_name("destination")[1:])
    text, targets = f"{command.text} {_text(redirect)}", (*command.targets, *_targets(redirect))
    return replace(command, text=text, typed=(*command.typed, *later), targets=targets)


def _targets(redirect: "Node") -> Iterator[str]:
    """The file that a redirection writes. One of errors alone is only a log."""
    target = redirect.child_by_field_name("destination") if redirect.type == "file_redirect" else None
    if target and re.match(r"[1&]?>(?!&)", _text(redirect)) and not _text(target).startswith("/dev/"):
        yield unquoted(_text(target))


def _substitutions(node: "Node") -> Iterator["Node"]:
    waiting = [node] if b"(" in (text := node.text or b"") or b"`" in text else []
    while waiting:
        if (node := waiting.pop()).type in _SUBSTITUTIONS:
            yield node
        else:
            waiting += reversed(node.children)


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")
