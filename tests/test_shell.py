"""The reader of shell scripts, held against a real shell."""

import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from canary.scripts.shell import parse

VARIABLES = {"A": "1", "B": "2"}
PIECES = [
    "a", "é", "/", "-", "=", "}", "]", ".x", "12", " ", " ", "\\ ", "\\\n", "\\$", "\\é", "'$A \"'",
    '""', '" "', '"$A $B"', '" ${A}\n\\" \\x"', "$A", "${B}", "$B/", "x#",
]  # fmt: skip


def read_words(line):
    script = parse(f"printf '<%s>' . {line}")
    if not script.whole:
        return None
    (command,) = script.commands
    words = (word.expand(lambda part: VARIABLES.get(part.text, "0")) for word in command.words[2:])
    return "".join(f"<{word}>" for word in words)


def shells_words(line):
    argv = ["/bin/sh", "-c", f"printf '<%s>' . {line}"]
    return subprocess.run(argv, env=VARIABLES, capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize("line", ["$A/$B/c.sh", "a\\\nb", "} ]", "a \\ b", "a 2>&1 b", '"  $A  "'])
def test_words_that_the_tree_gets_wrong(line):
    assert read_words(line) == shells_words(line)


@settings(max_examples=100, deadline=None, database=None, derandomize=True)
@given(
    st.lists(st.sampled_from([p.replace("$A", "${A}") for p in PIECES]), max_size=6).map("".join)
)
def test_words_are_the_shells_or_are_given_up_on(line):
    assert read_words(line) in (shells_words(line), None)


@settings(max_examples=300, deadline=None, database=None)
@given(st.text("ab =$'\"`\\(){}[]<>|&;#~*-\n\r\t\x1c\xa0", max_size=20))
@example("\0${<<<echo ${echo \ud800'")
def test_any_text_is_read_or_given_up_on(text):
    script = parse(f"first one\nsecond\n\n{text}")
    first = [[word.literal for word in command.words] for command in script.commands[:1]]
    assert first == [["first", "one"]] or (first, script.whole) == ([], False)
    assert len(list(script.all_commands())) >= sum(bool(c.words) for c in script.commands[:2])


def test_the_top_level_has_its_operators_and_goes_on_after_a_compound():
    script = parse("a && b | c >f || d & if e; then f; fi; cat <<E && g\ntext\nE\nh")
    assert [(command.name, command.then) for command in script.commands] == [
        ("a", "&&"), ("b", "|"), ("c", "||"), ("d", "&"), (None, ";"), ("cat", "&&"), ("g", ";"),
        ("h", ";"),
    ]  # fmt: skip


def test_every_command_is_reachable_with_its_place():
    script = parse(
        'f() { a; }\nif b; then\n X=1 c "$(d)"\nfi\ncase x in y) while e; do g; done;; esac'
    )
    found = [(command.name, command.node.start_point.row) for command in script.all_commands()]
    assert found == [("a", 0), ("b", 1), ("c", 2), ("d", 2), ("e", 4), ("g", 4)]


def test_a_line_with_a_syntax_error_is_not_read():
    script = parse('a\nb; c "d')
    assert ([command.name for command in script.commands], script.whole) == (["a"], False)


def test_a_long_chain_needs_no_deep_stack():
    assert len(parse(" && ".join("a" * 5000)).commands) == 5000


def test_the_parsers_are_loaded_only_when_they_are_used():
    code = "import sys, canary.cli.doctor; print({'tree_sitter', 'regress'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
