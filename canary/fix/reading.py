"""Repairs to a script that reads a field, a variable or a tool's name that is never sent."""

import re
import shutil
from collections.abc import Iterator

from canary.core.trees import called, encoded, text_of, tree_of, walk
from canary.fix.repairs import Change, HookScript

_STRINGS = ("string", "raw_string", "word")


def reading_instead(
    script: HookScript, name: str, right: str, *, beside: bool = False
) -> list[Change]:
    """`name` is as the search supplied it, and `right` is what the harness does send.

    With `beside`, a jq filter falls back on the old field, which another harness may send.
    """
    if name.startswith("="):
        return list(_renamed(script, name[1:], right))
    if name.startswith("$"):
        return _from_stdin(script, name[1:], right)
    holder, _, field = name.rpartition(".")
    steps = right.split(".")[-1:] if holder else right.split(".")
    if script.grammar == "bash":
        return list(_in_jq(script, field, steps, holder, beside=beside))
    return _in_code(script, field, steps)


def _renamed(script: HookScript, old: str, new: str) -> Iterator[Change]:
    for node in walk(tree_of(script.text, script.grammar)):
        if node.type in (*_STRINGS, "extglob_pattern") and text_of(node).strip("\"'") == old:
            yield node.start_byte, node.end_byte, text_of(node).replace(old, new)


def _from_stdin(script: HookScript, variable: str, place: str) -> list[Change]:
    """Only where nothing else reads stdin, which can be read once."""
    reads = re.search(r"\b(jq|read)\b|\$\(\s*cat\s*\)|/dev/stdin", script.text)
    if script.grammar != "bash" or reads or variable not in script.text or not shutil.which("jq"):
        return []
    first = next(n for n in tree_of(script.text, "bash").named_children if n.type != "comment")
    line = f"{variable}=$(jq -r '.{place} // empty')" + ("\n" if script.path else "; ")
    return [(first.start_byte, first.start_byte, line)]


def _in_jq(
    script: HookScript, field: str, steps: list[str], holder: str, *, beside: bool
) -> Iterator[Change]:
    lead, new = r"(?<=\w)" if holder else r"(?<![\w\])])", "." + ".".join(steps)
    for node in walk(tree_of(script.text, "bash")):
        if node.type in _STRINGS and node.parent and called(node.parent) == "jq":
            both = beside and not holder and node.type != "word"
            code = f"({new} // .{field})" if both else new
            for found in re.finditer(rf"{lead}\.{field}\b".encode(), encoded(text_of(node))):
                yield node.start_byte + found.start(), node.start_byte + found.end(), code


def _in_code(script: HookScript, field: str, steps: list[str]) -> list[Change]:
    """Only if every look-up of the name is in one and the same thing."""
    changes, holders = [], set()
    for node in walk(tree_of(script.text, script.grammar)):
        parent, quote = node.parent, text_of(node)[:1]
        if not (parent and parent.parent) or text_of(node).strip("\"'") != field:
            continue
        names = [f"{quote}{step}{quote}" for step in steps]
        gets = (called(parent.parent) or "").endswith(".get") and not node.prev_named_sibling
        if node.type == "property_identifier" and parent.type == "member_expression":
            new = "?.".join(steps)
        elif node.type == "string" and parent.type.startswith("subscript"):
            new = "][".join(names)
        elif node.type == "string" and gets:
            new, parent = ", {}).get(".join(names), parent.parent.children[0]
        elif node.type == "shorthand_property_identifier_pattern" and len(steps) == 1:
            new = f"{steps[0]}: {field}"
        else:
            continue
        holders.add(text_of(parent.children[0]))
        changes.append((node.start_byte, node.end_byte, new))
    return changes if len(holders) == 1 else []
