"""The texts, globs and regular expressions that are written out in a script or a rule file."""

from __future__ import annotations

import ast
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import yaml
from msgspec import Struct

from canary.core.jsondata import strings
from canary.core.trees import (
    Grammar,
    ancestors,
    called,
    grammar_for,
    grammar_of,
    text_of,
    tree_of,
    walk,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# What the script does with one: tests for it, takes it for a field's name, or prints it.
Use = Literal["tested", "other", "key", "printed"]
UNKNOWN = "\0"  # stands for a part that is only known at run time

_TESTS = re.compile(
    r"(?i)(^|\.)(e?grep|rg|find|starts?_?with|ends?_?with|includes|indexof|test|match(es|all)?|search"
    r"|fullmatch|compile|find(all|iter)|sub|replace(all)?|regexp|fnmatch(case)?|minimatch|has|count)$"
)
_PRINTS = re.compile(
    r"(?i)(^|[._])(echo|printf?|write|log\w*|warn\w*|error|debug|info|die|dumps?|stringify|exit"
    r"|add_argument|date|strftime|require|sed|tr|cut|mktemp)$"
)
_LOOKS_UP = re.compile(r"(^|\.)(get|getenv|pop|setdefault|jq)$")
_COMPARISONS = {
    "comparison_operator", "test_command", "switch_case", "case_pattern", "list", "tuple", "set",
    "array", "for_statement",
}  # fmt: skip
_ENDS = re.compile(r"statement$|^(block|program|module|command_substitution|do_group|case_item)$")
_SHELL_TEXTS = {
    "word",
    "string",
    "raw_string",
    "ansi_c_string",
    "concatenation",
    "regex",
    "extglob_pattern",
}
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|(?<=[\s(~=,])/((?:[^/\\\n]|\\.)+)/""")
_RULE_ASIDES = re.compile(
    r"(?i)reason|message|description|advice|title|comment|schema|^(id|name|url)$"
)
_MOST = 3000


class Written(Struct, frozen=True):
    text: str
    use: Use


def literals_in(path: Path, text: str) -> list[Written]:
    """In the order in which they stand."""
    grammar = grammar_of(path, text)
    return list(islice(in_code(text, grammar) if grammar else _in_rules(path, text), _MOST))


def in_code(text: str, grammar: Grammar, depth: int = 0) -> Iterator[Written]:
    known: dict[str, str] = {}  # the variables that hold a text
    inside = 0
    for node in walk(tree_of(text, grammar)):
        if (inner := _embedded(node, grammar)) and depth < 2:
            yield from in_code(*inner, depth + 1)
            continue
        if node.start_byte < inside and not _is_substituted(node):
            continue
        if (value := _value(node, grammar, known)) is None:
            continue
        inside = max(inside, node.end_byte) if grammar == "bash" else inside
        if name := _assigned_to(node):
            known[name] = value
        if value.strip(f"{UNKNOWN} \n"):
            yield Written(value, _use(node))


def _is_substituted(node: Node) -> bool:
    """Whether it is a word of its own, in a command that stands inside another word."""
    above = (
        each for each in ancestors(node) if each.type in (*_SHELL_TEXTS, "command_substitution")
    )
    return next((each.type == "command_substitution" for each in above), False)


def _embedded(node: Node, grammar: Grammar) -> tuple[str, Grammar] | None:
    """Code that a shell script hands to an interpreter."""
    if grammar != "bash" or node.type not in ("raw_string", "string", "heredoc_body"):
        return None
    is_body = node.type == "heredoc_body"
    holder = next(
        (each for each in ancestors(node) if not is_body or "statement" in each.type), None
    )
    words = text_of(holder).partition("\n")[0].split()
    inner = next(filter(None, (grammar_for(Path(word).name) for word in words[:2])), None)
    if inner and (is_body or re.fullmatch(r"-l?[cep]", text_of(node.prev_sibling))):
        return text_of(node) if is_body else _shell_value(node, {}).replace(UNKNOWN, "x"), inner
    return None


def _value(node: Node, grammar: Grammar, known: dict[str, str]) -> str | None:
    if grammar == "bash":
        is_name = node.parent is not None and node.parent.type == "command_name"
        return _shell_value(node, known) if node.type in _SHELL_TEXTS and not is_name else None
    if node.type == "regex":
        return text_of(node.child_by_field_name("pattern"))
    if node.type in ("string", "template_string"):
        return _string(node)
    return _joined_path(node, known)


def _shell_value(node: Node, known: dict[str, str]) -> str:
    text = text_of(node)
    if node.type in ("simple_expansion", "expansion"):
        name, default = re.findall(r"\w+|$", text)[0], re.fullmatch(r"\$\{\w+:?[-=](.*)\}", text)
        usual = default[1].strip("\"'") if default and "$" not in default[1] else UNKNOWN
        return known.get(name, "~" if name == "HOME" else usual)
    if node.type in ("string", "concatenation"):
        parts = (each for each in node.children if each.type != '"')
        return "".join(_shell_value(each, known) for each in parts)
    if node.type == "string_content":
        return re.sub(r'\\([$`"\\])', r"\1", text)
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    return UNKNOWN if "substitution" in node.type or "expansion" in node.type else text


def _string(node: Node) -> str:
    raw, parts = "r" in text_of(node.child(0)).lower(), []
    for each in node.children[1:-1]:
        text = UNKNOWN if each.type in ("interpolation", "template_substitution") else text_of(each)
        if not raw and "\\" in text:
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                text = ast.literal_eval(f'"""{text} """')[:-1]
        parts.append(text)
    return "".join(parts)


def _joined_path(node: Node, known: dict[str, str]) -> str | None:
    """Such as `root / "docs" / "x.md"`, or `join(root, "docs", "x.md")`."""
    name, arguments = called(node) or "", node.child_by_field_name("arguments")
    if node.type == "binary_operator" and text_of(node.child_by_field_name("operator")) == "/":
        parts = node.named_children
    elif arguments and re.search(r"(^|path\.)(join|resolve)$|\bPath$|joinpath$", name):
        parts = arguments.named_children
    else:
        return None

    def part(each: Node) -> str:
        if re.search(r"\bhome(dir)?\(\)$|\bHOME\W*$", text_of(each)):
            return "~"
        return _value(each, "python", known) or known.get(text_of(each), UNKNOWN)

    return "/".join(map(part, parts))


def _assigned_to(node: Node) -> str | None:
    parent = node.parent
    if parent and parent.type in ("variable_assignment", "assignment", "variable_declarator"):
        return text_of(parent.child(0))
    return None


def _use(node: Node) -> Use:
    if node.type in ("regex", "extglob_pattern"):
        return "tested"
    if node.parent and node.parent.type in ("subscript", "subscript_expression"):
        return "key"
    if node.parent and node.parent.type == "expression_statement":
        return "printed"  # a docstring
    if node.parent and node.parent.type == "case_item":
        return "tested"
    listed = False
    for above in ancestors(node):
        if (name := called(above)) is not None:
            if _TESTS.search(name):
                return "tested"
            if _LOOKS_UP.search(name) or _PRINTS.search(name):
                return "printed" if _PRINTS.search(name) else "key"
        operator = text_of(above.child_by_field_name("operator"))
        listed |= above.type in _COMPARISONS or operator in ("==", "===", "!=", "!==", "=~")
        if above.type == "command" or _ENDS.search(above.type):
            break
    return "tested" if listed else "other"


def _in_rules(path: Path, text: str) -> Iterator[Written]:
    """Of a file with front matter, only that. A file of no known form is a list, or other code."""
    header = re.match(r"---\n(.*?)\n---", text, re.DOTALL)
    data = None
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if path.suffix == ".toml":
            data = tomllib.loads(text)
        elif header or path.suffix in (".json", ".yaml", ".yml"):
            source = header[1] if header else text.replace("\t", " ")
            data = yaml.load(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    if data is not None:
        for keys, value in islice(strings(data), _MOST):
            name = next((key for key in reversed(keys) if isinstance(key, str)), "")
            yield Written(value, "printed" if _RULE_ASIDES.search(name) else "tested")
            yield Written(name, "other")
    elif path.suffix not in (".md", ".ps1", ".cmd", ".bat"):
        for line in (line.strip() for line in text.splitlines()):
            quoted = ["".join(found) for found in _QUOTED.findall(line)]
            if line and not line.startswith(("#", "//")):
                yield from (Written(each, "tested") for each in quoted or [line])
