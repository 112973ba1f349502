"""Repairs to the statements that print a plain text: its stream, its form, and the exit status."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from canary.base.templates import fill
from canary.core.trees import ancestors, called, text_of, tree_of
from canary.fix.repairs import Change, HookScript
from canary.scripts.shell import parse
from canary.scripts.statements import (
    Ending,
    Printing,
    arguments_of,
    endings,
    following,
    fragments,
    printings,
    statement_of,
)

_TEXT = "\0"
_TIGHT = (",", ":")
_PRINTS_JSON = re.compile(r"(?i)json|\{\}")


def that_printed(script: HookScript, stream: str, text: str) -> list[Printing]:
    """Those whose words are in the text, with their neighbours that print only variables."""
    on_stream = [each for each in printings(script.text, script.grammar) if each.stream == stream]
    parts = {each: each.fragments(script.grammar) for each in on_stream}
    known = [each for each in on_stream if parts[each] and all(p in text for p in parts[each])]
    unknown = [e for e in on_stream if not (parts[e] or _PRINTS_JSON.search(text_of(e.call)))]
    blocks = [statement_of(each.call).parent for each in known]
    near = [each for each in unknown if statement_of(each.call).parent in blocks]
    chosen = known + near if known else (unknown if len(unknown) == 1 else [])
    return [each for each in on_stream if each in chosen]


def to_stream(script: HookScript, printing: Printing, stream: str) -> Iterator[Change]:
    call, option, given = printing.call, printing.to_stderr, arguments_of(printing.call)
    if printing.stream == stream:
        return
    if option and (before := option.prev_named_sibling):
        yield before.end_byte, option.end_byte, ""
    elif option:
        yield option.start_byte, (option.next_named_sibling or option).start_byte, ""
    elif script.grammar == "bash":
        yield call.end_byte, call.end_byte, " >&2"
    elif called(call) == "print" and given:
        yield given[-1].end_byte, given[-1].end_byte, ", file=sys.stderr"
        yield from importing(script, "sys")
    elif name := call.child_by_field_name("function"):
        console = "console.error" if stream == "stderr" else "console.log"
        other = re.sub(r"std(out|err)", stream, text_of(name))
        yield name.start_byte, name.end_byte, console if other.startswith("console") else other


def as_json(script: HookScript, chosen: list[Printing], template: Any, event: str) -> list[Change]:
    """One answer in the place of statements that follow each other. A second would spoil it."""
    first, last = chosen[0], chosen[-1]
    later = [statement_of(each.call) for each in chosen[1:]]
    if any(each.in_a_loop for each in chosen) or list(following(first.call))[: len(later)] != later:
        return []
    answer = fill(template, {"text": _TEXT, "event": event})
    if script.grammar == "bash":
        return _piped(script, chosen, answer)
    given = [arguments_of(each.call) for each in chosen]
    if any(len(each) > 1 for each in given):
        return []
    texts = [text_of(each[0]) if each else '""' for each in given]
    if script.grammar == "python":
        text = f'"\\n".join([{", ".join(texts)}])' if later else texts[0]
        code, added = f"print(json.dumps({_with_text(answer, text)}))", importing(script, "json")
    else:
        text = f'[{", ".join(texts)}].join("\\n")' if later else texts[0]
        code, added = f"console.log(JSON.stringify({_with_text(answer, text)}))", iter(())
    return [(first.call.start_byte, last.call.end_byte, code), *added]


def with_status(script: HookScript, chosen: list[Printing], old: int, new: int) -> list[Change]:
    """The exit that follows those statements, or else the only one with this status."""
    fitting = [e for e in endings(script.text, script.grammar) if text_of(e.status) == str(old)]
    found: list[Ending] = []
    for printing in chosen:
        # It may stand after the loop or the test that the statement is in.
        around = takewhile(lambda node: "function" not in node.type, ancestors(printing.call))
        blocks = (list(following(node)) for node in (printing.call, *around))
        later = (each for block in blocks for each in fitting if statement_of(each.call) in block)
        same_line = (e for e in fitting if statement_of(e.call) == statement_of(printing.call))
        found += filter(None, [next(same_line, None) or next(later, None)])
    exits = [each for each in fitting if not text_of(each.call).startswith("return")]
    found = found or (exits if len(exits) == 1 else [])
    return [(each.status.start_byte, each.status.end_byte, str(new)) for each in found]


def exits_with_a_text(script: HookScript, text: str, status: int) -> list[Change]:
    """Python prints the text that `sys.exit` is given, and exits 1."""
    changes: list[Change] = []
    for each in endings(script.text, "python") if script.grammar == "python" else ():
        parts, start = fragments(each.call, "python"), statement_of(each.call).start_byte
        if (
            called(each.call)
            and each.status.type == "string"
            and parts
            and all(p in text for p in parts)
        ):
            margin = script.margin_at(start)
            own_line = statement_of(each.call).start_point.column == len(margin)
            joint = f"\n{margin}" if own_line else "; "
            changes.append((start, start, f"print({text_of(each.status)}, file=sys.stderr){joint}"))
            changes.append((each.status.start_byte, each.status.end_byte, str(status)))
            changes += importing(script, "sys")
    return changes


def importing(script: HookScript, module: str) -> Iterator[Change]:
    """A new line in front of the first statement that is no docstring."""
    if not re.search(rf"(?m)^import (\w+, *)*{module}\b(?! as)", script.text):
        for node in tree_of(script.text, "python").named_children:
            is_docstring = node.type == "expression_statement" and node.children[0].type == "string"
            if node.type not in ("comment", "future_import_statement") and not is_docstring:
                newline = "\r\n" if "\r\n" in script.text else "\n"
                yield node.start_byte, node.start_byte, f"import {module}{newline}"
                return


def _with_text(answer: Any, code: str, separators: tuple[str, str] | None = None) -> str:
    return json.dumps(answer, separators=separators).replace(json.dumps(_TEXT), code)


def _piped(script: HookScript, chosen: list[Printing], answer: Any) -> list[Change]:
    """A fixed text is written out. Any other needs a program that can escape it."""
    first, last = chosen[0], chosen[-1]
    end = max(node.end_byte for node in (last.call, last.to_stderr) if node)
    if None not in (lines := list(map(_fixed_line, chosen))):
        text = json.dumps("\n".join(map(str, lines)), ensure_ascii=False)
        code = f"printf '%s\\n' {shlex.quote(_with_text(answer, text, _TIGHT))}"
        return [(first.call.start_byte, end, code)]
    wrapper = f"jq -Rsc {shlex.quote(_with_text(answer, '.', _TIGHT))}"
    if not ("jq" in script.text and shutil.which("jq")):
        code = f"import json, sys; print(json.dumps({_with_text(answer, 'sys.stdin.read()')}))"
        wrapper = f"python3 -c {shlex.quote(code)}"
    if any(each.document for each in chosen):
        moved = to_stream(script, first, "stdout")
        if first is not last:
            return []
        return [(first.call.start_byte, first.call.end_byte, wrapper), *moved]
    calls = [re.sub(r"^1?>&2\s+", "", text_of(each.call)) for each in chosen]
    joined = calls[0] if first is last else f"{{ {'; '.join(calls)}; }}"
    return [(first.call.start_byte, end, f"{joined} | {wrapper}")]


def _fixed_line(printing: Printing) -> str | None:
    command = next(iter(parse(text_of(printing.call)).commands), None)
    words = [word.literal for word in command.words] if command else [None]
    if words[:2] == ["printf", "%s\\n"] and len(words) == 3:
        return words[2]
    text = " ".join(map(str, words[1:]))
    return None if None in words or words[0] != "echo" or re.search(r"^-|\\", text) else text
