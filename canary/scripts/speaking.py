"""The statements with which a hook may speak or refuse, and the conditions in front of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from canary.core.trees import ancestors, called, text_of, walk
from canary.scripts.answering import answers

if TYPE_CHECKING:
    from tree_sitter import Node

_PRINTS = re.compile(
    r"console\.(log|info|error|warn)|(process|sys)\.std(out|err)(\.buffer)?\.write(lines)?|pprint"
    r"|std(out|err)\.write"
)
_SHELL_PRINTS = ("echo", "printf", "cat", "jq", "head", "tail")
_INLINE_PRINT = re.compile(r"(?s)(python[\d.]*|node) +-[ce] .*\b(print|console\.log)\(")
_EXITS = ("exit", "sys.exit", "SystemExit", "os._exit", "process.exit", "Deno.exit")
_ANSWERS = re.compile(r"\W*(additional_?[cC]ontext|systemMessage|deny|block|ask|updatedInput)\W*")
# An answer that only lets the action go on.
_NO_WORD = re.compile(
    r"(?i)(\W|json\W+(dumps|stringify)|continue|true|suppressOutput|(permission)?decision|allow)*"
)
# A line with such words tells the person that the hook cannot do its work.
_COMPLAINS = re.compile(
    r"(?i)not (found|installed|available|set)|usage:|is required|debug|invalid (json|input)|skipp"
    r"|(fail\w*|unable|error) (to|while|\w+ing)\b|could not|cannot (find|read|write|open)"
)
_FUNCTIONS = (
    "function_definition", "function_declaration", "method_definition", "arrow_function",
    "function_expression", "generator_function_declaration",
)  # fmt: skip
_HANDLERS = ("except_clause", "catch_clause")
_CONDITIONALS = ("if_statement", "elif_clause", "while_statement", "ternary_expression")
_BLOCKS = ("program", "module", "block", "statement_block", "compound_statement", "do_group")


def speaking_in(trees: Mapping[str, Node], modules: Collection[str] = ()) -> dict[str, list[Node]]:
    """By file. A call of a function that speaks counts too, and an error's handler does not."""
    calls = [(f, n) for f, tree in trees.items() for n in walk(tree) if called(n) is not None]
    # In a shell, a function gives its value by printing it.
    names = {_name(node) for _, node in calls}
    heard = {_name(node) for _, node in calls if node.type != "command" or is_heard(node)}
    found = {
        file: [
            n
            for n in walk(tree)
            if (answers(n) if file in modules else _speaks(n) and not _is_a_complaint(n))
        ]
        for file, tree in trees.items()
    }
    speakers: set[str | None] = set()
    while True:
        for file, nodes in found.items():
            found[file] = [
                n for n in nodes if function_of(n) not in names - heard and not _handles(n)
            ]
        more = {function_of(node) for nodes in found.values() for node in nodes} - speakers - {None}
        if not more:
            return {f: sorted(nodes, key=lambda n: n.start_byte) for f, nodes in found.items()}
        speakers |= more
        for file, node in calls:
            is_told = node.type != "command" or is_heard(node)
            if _name(node) in more and is_told and not _is_a_complaint(node):
                found[file].append(node)


def function_of(node: Node) -> str | None:
    """The name of the nearest function around it that has one."""
    for above in (each for each in ancestors(node) if each.type in _FUNCTIONS):
        holder = (
            above.parent if above.parent and above.parent.type == "variable_declarator" else above
        )
        if name := holder.child_by_field_name("name"):
            return text_of(name)
    return None


def is_heard(command: Node) -> bool:
    """Whether what a shell's command prints goes to the harness, on either stream."""
    node = command
    while (above := node.parent) and above.type != "function_definition":
        if above.type in ("command_substitution", "process_substitution"):
            return False
        if above.type == "pipeline" and node.next_named_sibling:
            return False
        if above.type == "redirected_statement" and _is_its_last(command, node):
            redirections = " ".join(text_of(each).partition("\n")[0] for each in above.children[1:])
            if re.search(r"(?<![2-9<>])(>\s*&\s*2|>\s*/dev/std(err|out))", redirections):
                return True
            if re.search(r"(?<![2-9<>])>|\|", redirections):
                return False
        node = above
    return True


def is_an_answer(node: Node) -> bool:
    """Whether it refuses, or builds what a harness reads, and is not a mere line of text."""
    keys = r"additional_?[cC]ontext|[dD]ecision|\bexit\W*[12]\b|\b(deny|block)"
    return bool(re.search(keys, text_of(node.parent if node.type == "command" else node)))


def _is_a_complaint(node: Node) -> bool:
    return bool(_COMPLAINS.search(text_of(node))) and not is_an_answer(node)


def gate_of(node: Node, is_reached: Callable[[Node], bool]) -> Node | None:
    """The condition that kept every run from a node. None if no run came into its function."""
    while (above := node.parent) and not (
        above.type in _FUNCTIONS and function_of(node) != function_of(above)
    ):
        if earlier := next(filter(is_reached, _before(node)), None):
            if above.type in _BLOCKS or _is_in_an_arm(earlier):
                return _last_condition(earlier, is_reached)
            return _condition(above) if above.type != "list" else earlier
        if above.type not in _BLOCKS and above.type != "list" and is_reached(above):
            return _condition(above)
        node = above
    return None


def _before(node: Node) -> Iterator[Node]:
    earlier = node.prev_named_sibling
    while earlier:
        if earlier.type not in (*_FUNCTIONS, "class_definition", "decorated_definition"):
            yield earlier
        earlier = earlier.prev_named_sibling


def _is_in_an_arm(statement: Node) -> bool:
    """A shell's `if` and `case` hold their statements with no block around them."""
    earlier = statement.prev_sibling
    while earlier and earlier.type not in ("then", "else", ")"):
        earlier = earlier.prev_sibling
    return earlier is not None and not statement.type.endswith("_clause")


def _last_condition(statement: Node, is_reached: Callable[[Node], bool]) -> Node:
    """The one under which a run left this statement, and never came to the next."""
    inside = [
        n for n in walk(statement) if n.type.endswith(("statement", "command")) and is_reached(n)
    ]
    for node in (inside[-1], *ancestors(inside[-1])) if inside else ():
        if node.type == "list" and node.named_children:
            return node.named_children[0]
        if node.type in (*_CONDITIONALS, "case_statement") or node == statement:
            return _condition(node)
    return statement


def _condition(statement: Node) -> Node:
    conditions = [n for n in statement.children_by_field_name("condition") if n.is_named]
    return conditions[-1] if conditions and statement.type in _CONDITIONALS else statement


def _speaks(node: Node) -> bool:
    if node.type in ("string", "property_identifier") and _ANSWERS.fullmatch(text_of(node)):
        tests = ("comparison_operator", "binary_expression", "test_command", "member_expression")
        return bool(node.parent and node.parent.type not in tests)
    if node.type == "assignment_expression":
        return bool(re.fullmatch(r"process\.exitCode\s*=\s*[^0\s].*", text_of(node)))
    if (name := called(node)) is None:
        return False
    given = text_of(node)[len(name) :].strip("( )")
    if "{" in given and _NO_WORD.fullmatch(given):
        return False
    if name in _EXITS:
        return bool(re.match(r"""[1-9"'$]|f"|[A-Z_]{4}""", given)) and "SUCCESS" not in given
    if node.type == "command":
        has_words = bool(given) or name != "cat" or "<<" in text_of(node.parent)
        prints = name in _SHELL_PRINTS or _INLINE_PRINT.match(text_of(node))
        return bool(prints and has_words and is_heard(node))
    if name in ("print", "json.dump"):
        elsewhere = re.search(r"file\s*=", given) or name == "json.dump"
        return not elsewhere or bool(re.search(r"\bstd(out|err)\b", given))
    return bool(_PRINTS.fullmatch(name) or (re.match(r"[12],", given) and "write" in name))


def _handles(node: Node) -> bool:
    """One that refuses is often how a check's failure is passed on."""
    for above in ancestors(node):
        is_handler = above.type in _HANDLERS or (
            above.type == "arguments" and (called(above.parent or above) or "").endswith(".catch")
        )
        if is_handler:
            return not re.search(
                r"exit\(2\)|[dD]ecision|additionalContext|CalledProcess", text_of(above)
            )
    return False


def _is_its_last(command: Node, body: Node) -> bool:
    """The grammar gives the redirections of `a && b > file` to the whole list."""
    while body.type == "list":
        body = body.named_children[-1]
    return body.start_byte <= command.start_byte


def _name(call: Node) -> str:
    return (called(call) or "").rpartition(".")[2]
