"""The search turns the tests that a hook makes. Every hook here is constructed."""

import subprocess
from pathlib import Path

import pytest

from canary.watching.notes import Place
from canary.watching.shell import Traced, in_written_order
from tests.searching import command, script, search, triggers
from tests.support import executable

pytestmark = pytest.mark.usefixtures("hook_tools")

# No literal of the source is the trigger, since each is put together at run time.
ON_A_COMMAND = [
    ("sh", 'v=lau; r="^rocket +${v}nch"; [[ $(field .tool_input.command) =~ $r ]] && refuse; true'),
    ("sh", 'v=lau; if field .tool_input.command | grep -qE "rocket +${v}nch"; then refuse; fi'),
    ("sh", 'c=$(field .tool_input.command); v=lau\ncase $c in "rocket ${v}nch"*) refuse;; esac'),
    ("sh", 'set -- $(field .tool_input.command)\n[ "$1" = roc""ket ] && [ "$2" = lau""nch ] && refuse; :'),
    ("py", "if re.search('^rocket +' + 'hcnual'[::-1], call['command']): refuse()"),
    ("py", "w = call['command'].split()\nif w[0] in {'roc' + 'ket'} and 'lau' + 'nch' in w: refuse()"),
    ("py", "a, b = (x + y in call['command'] for x, y in ('rocket'.partition('k')[::2], ('launc', 'h')))\n"
           "if b and call['command'].startswith('roc' + 'ket'): refuse()"),
    ("js", "if (new RegExp(['^rocket', 'lau' + 'nch'].join(' +')).test(call.command)) refuse();"),
    ("mjs", "const [a, b] = call.command.split(' ');\nif (a === 'roc' + 'ket' && b == 'lau' + 'nch') refuse();"),
    ("js", "const [a, b] = call.command.split(' '), all = {['roc' + 'ket']: new Set(['lau' + 'nch'])};\n"
           "if (all[a]?.has(b)) refuse();"),
]  # fmt: skip


@pytest.mark.parametrize(("language", "code"), ON_A_COMMAND)
def test_a_pattern_that_is_built_at_run_time(language, code):
    (found,) = search(script("shell", language, code))
    ((kind, text),) = triggers(found)[0].items()
    assert (kind, text.split()[0]) == ("shell", "rocket") and "launch" in text
    assert not found.tried.unwatched and found.tried.runs < 25


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", 'f=$(field .tool_input.file_path); e=zi; [[ $f == */atlas/* ]] || exit 0\n'
               'case "${f##*.}" in ${e}g) field .tool_input.content | grep -q "un${e}p" && refuse;; esac; :'),
        ("py", "p = Path(call['file_path'])\nif p.suffix in {'.zi' + 'g'} and 'atlas' in p.parts:\n"
               "    if 'unzi' + 'p' in call['content']: refuse()"),
        ("js", "const p = call.file_path, e = require('path').extname(p);\n"
               "if (!new Set(['.zi' + 'g']).has(e) || !p.includes('/atlas/')) process.exit(0);\n"
               "if (call.content.includes('unzi' + 'p')) refuse();"),
    ],
)  # fmt: skip
def test_a_folder_an_ending_and_a_content_at_once(language, code):
    (found,) = search(script("write", language, code))
    (trigger,) = triggers(found)
    assert trigger["write"].endswith(".zig") and "atlas/" in trigger["write"]
    assert trigger["content"] == "unzip\n"


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", '[ -f .run/state.json ] || exit 0\n[ "$(jq -r .phase .run/state.json)" = review ] &&\n'
               '[ "$(jq .tries.left .run/state.json)" -lt 3 ] && refuse; :'),
        ("py", "p = Path('.run/state.json')\nif p.exists():\n    s = json.loads(p.read_text())\n"
               "    if s.get('phase') == 'review' and s.get('tries', {}).get('left', 9) < 3: refuse()"),
        ("js", "try { const s = JSON.parse(fs.readFileSync('.run/state.json'));\n"
               "if (s.phase === 'review' && s.tries.left < 3) refuse(); } catch {}"),
    ],
)  # fmt: skip
def test_the_fields_of_a_state_file(language, code):
    (found,) = search(script("stop", language, code))
    assert (
        '"phase": "review", "tries": {"left": 2}' in triggers(found)[0]["files"][".run/state.json"]
    )


def test_front_matter_that_a_shell_takes_apart():
    code = (
        "[ -f loop.md ] || exit 0\nhead=$(sed -n '/^---$/,/^---$/p' loop.md)\n"
        "round=$(echo \"$head\" | grep '^round:' | tr -dc 0-9)\n"
        '[ -n "$round" ] || { echo The state file is corrupted >&2; exit 0; }\nrefuse'
    )
    (found,) = search(script("stop", "sh", code))
    (trigger,) = triggers(found)
    assert trigger["files"]["loop.md"].startswith("---\n") and "\nround: " in str(
        *trigger["files"].values()
    )


@pytest.mark.parametrize(
    ("language", "code", "scene"),
    [
        ("py", "if subprocess.run(['true']).returncode or subprocess.run('cargo clippy -q', shell=True,\n"
               "    capture_output=True).returncode == 1: refuse()", {"failing": ["cargo clippy"]}),
        ("sh", 'b=rele; [ "$(git branch --show-current)" = ${b}ase ] && refuse; :', {"branch": "release"}),
        ("sh", "e=zi; git diff --cached --name-only | grep -q \"[.]${e}g$\" && refuse; :",
         {"files": {"canary_new.zig": "canary_value = 1\n"}, "staged": True}),
        ("py", "if os.environ.get('TEAM_MODE', 'lax') == 'stri' + 'ct': refuse()", {"env": {"TEAM_MODE": "strict"}}),
        ("py", "if any('TO' + 'DO' in p.read_text() for p in Path().glob('notes/*.rst')): refuse()",
         {"files": {"notes/canary_new.rst": "TODO\n"}}),
    ],
)  # fmt: skip
def test_the_state_of_the_project(language, code, scene):
    (found,) = search(script("stop", language, code))
    assert triggers(found) == [{"stop": True} | scene]


def test_a_length_and_the_agents_last_words():
    long, claim = search(
        script(
            "written",
            "py",
            "if len(Path(call['file_path']).read_text().splitlines()) > 300: refuse()",
        ),
        script("stop", "js", "if (/shou\\x6cd work/.test(event.last_assistant_message)) refuse();"),
    )
    assert triggers(long)[0]["content"].count("\n") == 301
    assert triggers(claim) == [{"stop": "should work"}]


def test_a_file_that_another_hook_leaves():
    leaves = (
        "[[ $(field .tool_input.file_path) == *.sql ]] && touch /tmp/$(field .session_id).sql; :"
    )
    asks = "if os.path.exists(f\"/tmp/{event['session_id']}.sql\"): refuse()"
    _, gate = search(script("written", "sh", leaves), script("stop", "py", asks))
    steps = [{"write": "canary_new.sql", "content": "canary_value = 1\n"}, {"stop": True}]
    assert triggers(gate) == [{"step": steps}]
    assert len(next(iter(gate.proposals)).plan.hooks) == 2


@pytest.mark.parametrize(
    ("language", "code", "calls"),
    [
        ("sh", 'n=$(( $(cat .count 2>/dev/null || echo 0) + 1 )); echo $n > .count\n[ $n -ge 7 ] && refuse; :', 7),
        ("py", "p = Path('/tmp', event['session_id']); n = int(p.read_text()) + 1 if p.exists() else 1\n"
               "p.write_text(str(n))\nif n > 4: refuse()", 5),
        ("js", "const p = '/tmp/' + event.session_id; fs.appendFileSync(p, 'x');\n"
               "if (fs.readFileSync(p).length % 10 === 0) refuse();", 20),
    ],
)  # fmt: skip
def test_a_count_of_calls(language, code, calls):
    (found,) = search(script("shell", language, code))
    assert triggers(found) == [{"step": [{"shell": "echo canary"}] * calls}]


WAYS_TO_START = [
    "./plain.sh",
    "sh plain.sh",
    "PYTHONPATH=. python3 -m guard",
    "python3 -c 'import guard'",
    "export PAYLOAD=$(cat); python3 - <<'END'\nimport io, os, sys\n"
    "sys.stdin = io.StringIO(os.environ['PAYLOAD']); import guard\nEND",
    "bash -c 'exec node guard.js'",
    "node --no-warnings guard.ts",
]


@pytest.mark.parametrize("line", WAYS_TO_START)
def test_it_is_watched_however_it_is_started(line):
    asks = ["node", "-p", "Boolean(process.features.typescript)"]
    if line.endswith(".ts") and b"true" not in subprocess.check_output(asks):
        pytest.skip("This Node runs no TypeScript. `make test` fetches one that does.")
    refuses = "then echo Not so >&2; exit 2; fi"
    executable(Path("plain.sh"), f'#!/bin/sh\nv=roc; if grep -q "${{v}}ket"; {refuses}\n')
    Path("guard.py").write_text("import sys\nif 'roc' + 'ket' in input(): sys.exit('Not so')\n")
    code = "if (require('fs').readFileSync(0, 'utf8').includes('roc' + 'ket')) process.exit(2);"
    Path("guard.js").write_text(code)
    Path("guard.ts").write_text(f"const least: Array<number> = [1];\n{code}")
    (found,) = search(command("shell", line))
    assert "rocket" in triggers(found)[0]["shell"] and not found.tried.unwatched


def test_a_hook_that_cannot_be_watched_is_searched_from_outside():
    Path("guard.py").write_text("import sys\nif 'rocket launch' in input(): sys.exit('Not so')\n")
    (found,) = search(command("shell", "python3 -I guard.py"))
    assert triggers(found) == [{"shell": "rocket launch"}]
    assert found.tried.unwatched == ("python3 guard.py",)


def test_a_secret_that_it_compares_with_is_in_no_trigger():
    Path(".env").write_text("TOKEN=hunter2-Zq81-plum\n")
    code = "if Path('.env').read_text().split('=')[1].strip() in call['command']: refuse()"
    (found,) = search(script("shell", "py", code))
    assert "hunter2" not in repr((found.found.every_trigger, found.tried))
    assert found.tried.silence.waits


def test_a_pattern_for_the_whole_payload():
    line = """grep -qE '"file_path":"[^"]*[.]zig"' && { echo No >&2; exit 2; }; exit 0"""
    assert triggers(*search(command("write", line)))[0]["write"].endswith(".zig")


def test_the_parts_of_a_pipeline_are_read_in_their_written_order():
    code = "git diff | grep -q AKIA; echo a"
    trace = [
        Traced(Place("a.sh", 1), 0, "1", "/", text, code)
        for text in ("grep -q AKIA", "git diff", "echo a")
    ]
    assert [each.words[0] for each in in_written_order(trace)] == ["git", "grep", "echo"]


def test_a_command_and_what_is_staged_at_once():
    line = "grep -q 'git commit' && git diff --cached | grep -q AKIA && { echo No >&2; exit 2; }; exit 0"
    (trigger,) = triggers(*search(command("shell", line)))
    assert trigger["staged"] and "AKIA" in str(trigger["files"])
