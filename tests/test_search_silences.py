"""Why a hook is silent, and what it hides. Every hook here is constructed."""

from pathlib import Path

import pytest

from canary.search import exploring
from canary.search.remembering import TriggerCache
from canary.session.cache import clear, entries
from tests.searching import command, script, search, silence, triggers

pytestmark = pytest.mark.usefixtures("hook_tools")


@pytest.mark.parametrize(
    ("language", "code", "cause"),
    [
        ("sh", "[ -x /Users/someone/bin/review.sh ] || exit 0\nrefuse",
         "hook.sh:4 needs /Users/someone/bin/review.sh, which is missing."),
        ("sh", 'key=${SERVICE_KEY:-}\nif [ -z "$key" ]; then exit 0; fi\nrefuse',
         "hook.sh:4 needs the variable SERVICE_KEY, which is not set."),
        ("sh", 'code=$(field .tool_response.exit_code)\n[ "$code" = 1 ] && refuse; :',
         "needs the field tool_response.exit_code, which is not there."),
        ("sh", '[ "$(uname)" = Plan9 ] && refuse; :', 'gets no further than `[ "$(uname)" = Plan9 ]`: "'),
        ("py", "if not Path('/etc/canary.conf').is_file(): sys.exit(0)\nrefuse()",
         "hook.py:5 needs /etc/canary.conf, which is missing."),
        ("py", "try: import rare_thing\nexcept ImportError: sys.exit(0)\nrefuse()",
         "a module that is not installed (No module named 'rare_thing')"),
        ("js", "const file = `/tmp/${event.session_id}.json`;\nif (!fs.existsSync(file)) process.exit(0);\nrefuse();",
         "hook.js:5 needs /tmp/SESSION_ID.json, which is missing."),
        ("mjs", "if (event.context?.used) refuse();", "hook.mjs:4 needs the field context, which is not there."),
    ],
)  # fmt: skip
def test_it_waits(language, code, cause):
    (found,) = search(script("ran", language, code))
    assert silence(found)[0] == "waits" and cause in silence(found)[1]
    assert not (found.proposals or found.errors)


@pytest.mark.parametrize(
    ("name", "line", "code"),
    [
        ("a.sh", "bash a.sh", 'f=$(jq -r .tool_input.file_path)\nname() { echo "$1"; }\n'
         'command -v jq >/dev/null || echo "jq is not installed" >&2\n'
         'echo "$(name "$f")" >> log; sed -n 1p "$f" | cat >/dev/null; echo "{}"'),
        ("a.py", "python3 a.py", "import sys\ntry: print(input(), file=open('log', 'a'))\n"
         "except Exception as error: print(error, file=sys.stderr)\nsys.exit(0)"),
        ("a.js", "node a.js", "const fs = require('fs'); fs.appendFileSync('log', fs.readFileSync(0));\n"
         "console.log(JSON.stringify({continue: true}));"),
    ],
)  # fmt: skip
def test_a_logger_has_no_line_that_speaks(name, line, code):
    Path(name).write_text(code)
    (found,) = search(command("written", line))
    assert silence(found)[0] == "no-line" and not triggers(found)
    assert (found.tried.changed, found.tried.runs < 20) == ((str(Path("log").absolute()),), True)


def test_a_helper_whose_output_is_kept_does_not_speak():
    Path("where.py").write_text("import os\nif os.environ.get('PLACE'): print(os.environ['PLACE'])")
    (found,) = search(command("start", 'echo "$(python3 where.py)" > place.txt'))
    assert silence(found)[0] == "no-line"


def test_a_formatter_is_not_blamed_for_a_stand_in_that_fails():
    code = 'f=$(field .tool_input.file_path)\nif ! tidyup -w "$f" 2>/dev/null; then echo Not tidied >&2; fi'
    Path("../bin/tidyup").write_text("#!/bin/sh\n")
    Path("../bin/tidyup").chmod(0o755)
    (found,) = search(script("written", "sh", code))
    assert not triggers(found)
    assert any(each.trigger.scene.failing for each in found.found.every_answer)


@pytest.mark.parametrize(
    ("language", "code", "name", "is_printed"),
    [
        ("py", "try:\n    if call['command'].lowercase() == 'x': refuse()\nexcept Exception: pass", "AttributeError", False),
        ("py", "try:\n    if 'rm ' in call['command']: refuse(reasn)\nexcept: sys.exit(0)", "NameError", False),
        ("py", "try: {}.append(1)\nexcept Exception as e: print(f'Warning: {e}', file=sys.stderr)", "AttributeError", True),
        ("js", "try { if (call.command.contains('rm')) refuse(); } catch { process.exit(0); }", "TypeError", False),
        ("mjs", "Promise.resolve().then(() => judge(call)).catch((e) => console.error(e.message));", "ReferenceError", True),
        ("sh", "python3 -c 'import json; jsn.loads(1)' 2>/dev/null || exit 0\nrefuse", "NameError", False),
        ("sh", "x=$(jq -r '.a | nonsense(' <<<\"$input\" 2>/dev/null) || exit 0\nrefuse", "SyntaxError", False),
    ],
)  # fmt: skip
def test_an_error_that_it_hides_or_prints(language, code, name, is_printed):
    (found,) = search(script("shell", language, code))
    assert [(each.name, each.is_printed) for each in found.errors] == [(name, is_printed)]
    assert found.errors[0].file.endswith(f"hook.{language}")


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("py", "try: rules = json.load(open('/etc/canary.json'))\nexcept Exception: sys.exit(0)\nrefuse()"),
        ("py", "try: limit = event['limits'].upper\nexcept Exception: limit = 1\nif 'rm ' in call['command']: refuse()"),
        ("py", "p = Path('notes.json')\ntry: notes = json.loads(p.read_text()) if p.exists() else []; notes.append(1)\n"
               "except Exception as e: print(f'Note not saved: {e}', file=sys.stderr)"),
        ("js", "try { if (call.command.includes('rm ')) throw new Error('Blocked: no rm'); }\n"
               "catch (e) { console.error(e.message); process.exit(2); }"),
        ("js", "try { require('child_process').execSync('exit 3'); } catch (e) { console.error(e.message); process.exit(2); }"),
    ],
)  # fmt: skip
def test_an_error_that_it_expects_is_no_crash(language, code):
    (found,) = search(script("shell", language, code))
    assert not found.errors and all("files" not in each for each in triggers(found))


@pytest.mark.parametrize(
    ("moment", "language", "code", "names"),
    [
        ("write", "js", "if (event.tool_name === 'create' + 'File' && call.file_path.endsWith('.env')) refuse();", ("=createFile",)),
        ("write", "js", "if (['create_file'].includes(event.toolName ?? '') && call.file_path.endsWith('.env')) refuse();", ("toolName", "=create_file")),
        ("ran", "sh", "field .tool_response.output | grep -q FAILED && refuse; :", ("tool_response.output",)),
        ("shell", "js", "if (JSON.parse(typeof event.tool_input == 'string' ? call : '{}').command?.includes('rm ')) refuse();", ('"tool_input',)),
        ("shell", "sh", 'f=/tmp/count-$$; n=$(cat $f 2>/dev/null || echo 0); echo $((n + 1)) > $f\n[ $n -ge 3 ] && refuse; :', ()),
        ("shell", "py", "p = Path(f'/tmp/idle-{os.getpid()}')\nif p.exists():\n    if p.stat().st_mtime < 5: refuse()\np.touch()", ()),
    ],
)  # fmt: skip
def test_it_can_never_speak_here(moment, language, code, names):
    (found,) = search(script(moment, language, code))
    assert [each.unsent.names for each in found.proposals] == [names]


@pytest.mark.parametrize("tool", ["NotebookEdit", "mcp__db__query", "BrandNewTool"])
def test_a_tool_that_may_come_is_not_a_fault(tool):
    (found,) = search(script("write", "py", f"if event['tool_name'] == '{tool}': refuse()"))
    assert not found.proposals and f'"Write" is not "{tool}"' in silence(found)[1]


def test_the_budget_is_in_runs_and_says_when_it_ran_out(monkeypatch):
    monkeypatch.setattr(exploring, "MOST_RUNS", 3)
    code = "if all(word in call['command'] for word in 'aa bb cc dd ee'.split()): refuse()"
    (found,) = search(script("shell", "py", code))
    assert (found.tried.cut_short, found.tried.runs) == ("3 runs", 3)


@pytest.mark.parametrize(
    ("code", "warnings"),
    [
        ("timeout 5 true", ["macos"]),
        ("echo a | grep -qP '\\d'", ["macos"]),
        ("sed -i s/a/b/ log 2>/dev/null", ["macos"]),
        ('echo "${input,,}" >/dev/null', ["macos"]),
        ("declare -A seen", ["macos"]),
        ("cd /Users/someone/work 2>/dev/null", ["personal-path"]),
        ("bash -lc true", ["shell-profile"]),
        ("command -v timeout >/dev/null && timeout 5 true", []),
        ("stat -c %Y . >/dev/null || stat -f %m .", []),
        ("sed -i.bak s/a/b/ log 2>/dev/null; echo a | grep -qE a", []),
        ("false && timeout 5 true", []),
    ],
)
def test_what_would_fail_on_another_machine(code, warnings):
    (found,) = search(script("start", "sh", f"{code}\necho Mind the tests"))
    assert list(found.tried.warnings) == warnings
    assert all(each.startswith("Predicted: hook.sh:4 ") for each in found.tried.warnings.values())


def test_triggers_are_remembered_until_something_that_it_read_changes():
    def cached():
        (found,) = search(hook, cache=lambda setup: TriggerCache(setup, "a release"))
        return found.tried.remembered, triggers(found)

    Path("words.txt").write_text("rocket")
    hook = script("shell", "py", "if open('wor' + 'ds.txt').read() in call['command']: refuse()")
    assert [cached(), cached()] == [(state, [{"shell": "rocket"}]) for state in (False, True)]
    Path("words.txt").write_text("comet")
    assert cached() == (False, [{"shell": "comet"}])
    (entry,) = (each for each in entries() if each.kind == "triggers")
    next(entry.path.iterdir()).write_text("{")
    assert not cached()[0] and cached()[0]
    clear()
    assert not cached()[0]


def test_inline_code_that_prints_is_a_line_that_speaks():
    code = '[[ $(field .tool_input.file_path) == backend/* ]] || exit 0\npython3 -c "print(1)"'
    (found,) = search(script("written", "sh", code))
    assert silence(found)[0] == "waits"
