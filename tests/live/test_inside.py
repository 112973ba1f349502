"""What the search sees inside a hook is borne out in the harness. Every hook is constructed."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.searching import command, script
from tests.support import canary, report
from tests.verifying import configure, context, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
FLAGS = ("--yes", "--assume-trusted")
LEAVES_A_MARK = (
    "[[ $(field .tool_input.file_path) == *.sql ]] && touch /tmp/$(field .session_id); :"
)
ASKS_FOR_IT = (
    "if os.path.exists('/tmp/' + event['session_id']) and not event['stop_hook_active']: refuse()"
)


def test_earlier_steps_are_played_and_recorded_as_a_case(settings, project):
    configure(settings, script("written", "sh", LEAVES_A_MARK), script("stop", "py", ASKS_FOR_IT))
    text = canary("verify", *FLAGS).stdout
    assert "on stop after write canary_new.sql, blocked" in " ".join(text.split())
    status, found = report("test", "--record", *FLAGS)
    assert (status, found["recorded"], found["findings"][0]["passed"]) == (0, 1, True), found
    (case,) = tomllib.loads((project / ".canary.toml").read_text())["case"]
    write, stop = case["step"]
    assert (write["write"], "blocked" in write) == ("example.sql", False)
    assert stop == {"stop": True, "blocked": True, "sees": "Not so, please"}
    assert report("test", "--record", *FLAGS)[1]["recorded"] == 0


def test_a_count_the_transcript_and_the_last_words(settings):
    counts = "f=/tmp/$(field .session_id); echo >> $f\n[ $(wc -l < $f) -ge 4 ] && refuse; :"
    reads = (
        "if event['stop_hook_active']: sys.exit(0)\n"
        "for line in open(event['transcript_path']):\n"
        "    for part in json.loads(line).get('message', {}).get('content', []):\n"
        "        if isinstance(part, dict) and part.get('name') == 'Write':\n"
        "            if part['input']['file_path'].endswith('.ex' + 's'):\n"
        "                print('Run mix before you stop', file=sys.stderr); sys.exit(2)"
    )
    claims = (
        "if (!event.stop_hook_active && /ought to work/.test(event.last_assistant_message)) {\n"
        "  console.error('Try it, and do not guess'); process.exit(2); }"
    )
    hooks = script("ran", "sh", counts), script("stop", "py", reads), script("stop", "js", claims)
    configure(settings, *hooks)
    status, findings = verify(search=True)
    assert (status, [each["proof"] for each in findings]) == (0, ["proved"] * 3), findings
    count, transcript, words = (each["trigger"] for each in findings)
    assert (len(count["step"]), transcript["step"][0]["write"]) == (4, "canary_new.exs")
    assert words == {"stop": "ought to work"}


def test_a_count_of_turns(settings):
    code = "f=/tmp/$(field .session_id); echo >> $f\n[ $(wc -l < $f) -eq 4 ] && refuse; :"
    configure(settings, script("stop", "sh", code))
    (finding,) = verify(search=True)[1]
    assert (finding["proof"], len(finding["trigger"]["step"])) == ("proved", 4)


def test_words_that_another_hook_delivers_are_no_part_of_a_lost_text(settings):
    shared = "the plan is in quality reports plans collaboration setup and the log is beside it too"
    configure(
        settings,
        command("start", f"echo Restored: {shared}"),
        command(
            "shell", f"echo Saving the state of this session before anything else: {shared} >&2"
        ),
    )
    assert [each["reason"] for each in verify()[1]] == ["delivered", "logged-only"]


def test_a_tool_that_only_the_code_names(settings):
    code = "if event['tool_name'] == 'Glob' and 'sec' + 'ret' in event['tool_input']['pattern']: refuse()"
    configure(settings, (*script("shell", "py", code)[:2], {}))
    (finding,) = verify(search=True)[1]
    assert (finding["proof"], finding["trigger"]["tool"]) == ("proved", "glob")


def test_a_flag_from_the_start_of_the_session_with_the_same_words(settings, project):
    (project / "rules.sh").write_text(
        'if [ "$1" = start ]; then touch ~/.house.rules; echo Run the linter before you finish\n'
        f"elif [ -f ~/.house.rules ]; then {context('SubagentStart')}; fi\n"
    )
    configure(settings, ("SessionStart", "sh rules.sh start"), ("SubagentStart", "sh rules.sh"))
    assert [each["verdict"] for each in verify(search=True)[1]] == ["REACHED"] * 2


def test_what_can_never_speak_or_hides_an_error_is_a_fault(settings):
    by_process = "f=/tmp/n-$$; echo >> $f\n[ $(wc -l < $f) -ge 3 ] && refuse; :"
    hides = "try { if (call.file_path.contains('.env')) refuse(); } catch { process.exit(0); }"
    configure(settings, script("shell", "sh", by_process), script("write", "js", hides))
    status, (counter, guard) = verify(search=True)
    assert (status, counter["reason"], guard["reason"]) == (1, "never-sent", "crashed")
    assert "process id" in counter["detail"] and "session_id" in counter["fix"]
    assert "hook.js:4, and hides it:\n  TypeError" in guard["detail"]


def test_a_printed_error_is_a_crash_and_gets_no_repair(settings):
    code = "try: {}.append(1)\nexcept Exception as e: print(f'Warning: {e}', file=sys.stderr)"
    configure(settings, script("prompt", "py", code))
    text = canary("fix", "--dry-run", *FLAGS).stdout
    assert "AttributeError" in text and "\n-" not in text and "not_for_the_model" not in text


def test_the_failing_branch_of_a_check_matters_and_its_banner_does_not(settings):
    check = "pytest -q >/dev/null 2>&1; [ $? != 1 ] || {{ {}; }}; echo All tests passed"
    configure(
        settings,
        command("stop", check.format("echo The tests fail; exit 1")),
        command("written", check.format("echo Mend the tests >&2; exit 2")),
    )
    status, (broken, sound) = verify(search=True)
    assert (status, broken["words"], broken["trigger"]["failing"]) == (
        1,
        "The tests fail",
        ["pytest"],
    )
    assert (sound["proof"], sound["words"]) == ("proved", "Mend the tests")


def test_the_report_gives_each_silence_its_cause(settings):
    waits = "[ -x /Users/someone/bin/review.sh ] || exit 0\nrefuse"
    configure(settings, script("stop", "sh", waits), command("prompt", "cat >> log"))
    _, (waiting, logger) = verify(search=True)
    condition = "needs /Users/someone/bin/review.sh, which is missing"
    place = {"file": str(Path("hook.sh").absolute()), "line": 4, "condition": condition}
    assert (waiting["waits_for"], logger["waits_for"]) == ([place], [])
    configure(settings, command("prompt", "cat >> log"), ("SessionEnd", "true"))
    text = canary("verify", *FLAGS).stdout
    assert "no line that speaks" in text and "[[case]]" not in text


def test_a_search_that_was_cut_short_says_so_and_fails_strict(settings):
    code = "c=$(field .tool_input.command)\ncase $c in rm*) refuse;; a1*|b*) sleep 9;; esac\n"
    hangs = "".join(
        f"[[ $c == *{word}* ]] && sleep 9 && refuse\n" for word in ("aa", "cc", "dd", "ee")
    )
    configure(settings, script("shell", "sh", f"{code}{hangs}true"))
    done = canary("verify", "--strict", "--hook-timeout", "1", *FLAGS)
    assert done.returncode == 3 and "cut short after 3 runs that hung" in " ".join(
        done.stdout.split()
    )


def test_a_remembered_trigger_is_played_and_dropped_when_it_fails(settings, project):
    # What git holds is not among the things that the cache checks.
    code = '[[ $(field .tool_input.command) == *"$(git config team.word)"* ]] && refuse; :'
    configure(settings, script("shell", "sh", code))
    seen = []
    for word in ("rocket", "rocket", "comet"):
        (project / ".git/config").write_text(f"[team]\nword = {word}\n")
        (finding,) = verify(search=True)[1]
        seen.append(
            (finding["search"]["remembered"], finding["trigger"]["shell"], finding["proof"])
        )
    assert seen == [
        (False, "rocket", "proved"),
        (True, "rocket", "proved"),
        (False, "comet", "proved"),
    ]


def test_another_editors_tool_name(project, installed):
    installed("copilot-cli")
    code = "if (new Set(['createFile']).has(event.tool_name) && /\\.env/.test(call.filePath)) refuse();"
    hook = {"type": "command", "command": script("write", "mjs", code)[1]}
    (project / ".github/hooks").mkdir(parents=True)
    (project / ".github/hooks/a.json").write_text(json.dumps({"hooks": {"PreToolUse": [hook]}}))
    status, (finding,) = verify("copilot-cli", search=True)
    assert (status, finding["reason"]) == (1, "never-sent")
    assert "the tool createFile, and Copilot CLI has none of that name" in finding["detail"]


def test_the_profile_that_prints_a_stray_line_is_named(settings, home):
    (home / ".bash_profile").write_text("echo Welcome back\n")
    Path("note.sh").write_text(context("PostToolUse"))
    configure(settings, command("ran", f"bash -lc '{shutil.which('sh')} note.sh'"))
    (finding,) = verify()[1]
    assert '"Welcome back"' in finding["detail"] and "~/.bash_profile" in finding["fix"]


@pytest.mark.parametrize("sandbox", ["bound-copy", "landlock"], indirect=True)
def test_hooks_are_watched_in_every_kind_of_sandbox(settings, sandbox):
    codes = {
        "sh": "v=roc; [[ $(field .tool_input.command) == ${v}ket ]] && { echo One >&2; refuse; }; :",
        "py": "if call['command'] == 'co' + 'met' and Path('on.flag').exists(): refuse()",
        "mjs": "if (call.command === 'mo' + 'on') { console.error('Three'); refuse(); }",
    }
    configure(settings, *(script("shell", language, code) for language, code in codes.items()))
    found = [(each["proof"], each["trigger"]["shell"]) for each in verify(search=True)[1]]
    assert found == [("proved", "rocket"), ("proved", "comet"), ("proved", "moon")]
