"""`verify` finds what makes each hook speak, with no hint."""

import json
import tomllib

import pytest

from tests.cases import conditional_cases, git, lay_out, ten_conditional_hooks
from tests.support import canary, report
from tests.verifying import TEXT, configure, context, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]


def refuses(text):
    return f"{{ echo {text} >&2; exit 2; }}; exit 0"


def searched(*flags):
    status, findings = verify(*flags, search=True)
    return status, findings, [(each["reason"], each["trigger"]) for each in findings]


@pytest.mark.parametrize("case", conditional_cases(), ids=lambda case: case["name"])
def test_the_verdict_is_what_the_real_harness_did(case, project, installed):
    installed(case["harness"])
    status, (finding,) = verify(case["harness"], search=True, cwd=lay_out(case, project))
    assert {key: finding[key] for key in case["expect"]} == case["expect"], finding
    assert (status, finding["evidence"]) == (bool(case["cause"]), "wire")
    assert finding["trigger"]


@pytest.mark.thorough
def test_recorded_cases_pass_and_are_written_once(project, installed):
    installed("claude-code")
    lay_out(ten_conditional_hooks(), project)
    own = b'# Mine\r\n[[case]]\r\nshell = "ls"\r\nblocked = false'
    (file := project / ".canary.toml").write_bytes(own)
    status, found = report("test", "--record", "--yes", "--assume-trusted")
    assert (status, found["recorded"]) == (0, 10), found
    assert [(f["passed"], f["file"]) for f in found["findings"]] == [(True, str(file))] * 11
    assert file.read_bytes().startswith(own + b"\r\n")
    cases = tomllib.loads(file.read_text())["case"]
    named = {"name": "the prompt 'migration' gets a note", "harnesses": ["claude-code"]}
    assert named | {"prompt": "migration", "sees": "Run the linter"} in cases
    assert sum(case.get("blocked", False) for case in cases) == 5


def test_it_finds_the_states_that_hooks_wait_for(settings, project):
    (project / "loop.sh").write_text(
        "state=.agent/loop.local.md\n"
        '[ -f "$state" ] || exit 0\n'
        "round=$(sed -n '/^---$/,/^---$/p' \"$state\" | grep '^round:' | tr -dc 0-9)\n"
        '[ -n "$round" ] || { echo The state file is corrupted >&2; exit 0; }\n'
        "jq -e .stop_hook_active >/dev/null || { echo Go round once more >&2; exit 2; }\n"
    )
    staged = "grep -q 'git commit' && git diff --cached | grep -q AKIA &&"
    checked = "grep -q '[.]py' && command -v pytest >/dev/null && ! pytest -q >/dev/null &&"
    configure(
        settings,
        ("Stop", "sh loop.sh"),
        ("PreToolUse", f"{staged} {refuses('A key is staged')}", {"matcher": "Bash"}),
        ("PostToolUse", f"{checked} {refuses('The tests fail')}", {"matcher": "Write"}),
        ("SessionStart", '[ "$(git branch --show-current)" = main ] && echo Make a branch; true'),
    )
    git(project, "checkout", "--quiet", "-b", "work")
    status, findings, _ = searched()
    loop, commit, tests, branch = (each["trigger"] for each in findings)
    assert (status, [each["proof"] for each in findings]) == (0, ["proved"] * 4)
    assert loop["files"][".agent/loop.local.md"].startswith("---\n")
    assert commit["staged"] and "git commit" in commit["shell"]
    assert (tests["failing"], branch) == (["pytest"], {"start": "new", "branch": "main"})
    assert git(project, "branch", "--show-current") + git(project, "diff", "--cached") == "work\n"


def test_it_finds_filters_outputs_and_arguments(settings):
    (settings.parents[1] / "policy.toml").write_text('owner = "us"\n')
    kept = "jq -r .tool_input.file_path | grep -qF policy.toml &&"
    leak = "jq -r .tool_response.stdout | grep -q ghp_ &&"
    drop = "jq -r .tool_input.sql | grep -qiE 'drop +table' &&"
    configure(
        settings,
        ("PreToolUse", refuses("Releases are manual"), {"if": "Bash(ship release*)"}),
        ("PreToolUse", f"{drop} {refuses('Keep the tables')}", {"matcher": "mcp__db__query"}),
        ("PostToolUse", f"{leak} {refuses('That was a token')}", {"matcher": "Bash"}),
        ("PostToolUse", f"{kept} {refuses('Tell the owner')}", {"matcher": "Write"}),
    )
    status, findings, _ = searched()
    assert (status, [each["reason"] for each in findings]) == (0, ["delivered"] * 4)
    ship, query, token, existing = (each["trigger"] for each in findings)
    assert existing["write"] == "policy.toml"
    assert (ship, query["mcp"]) == ({"shell": "ship release"}, "db/query")
    assert "ghp_" in token["output"]


def test_the_other_branch_a_variable_and_a_logger(settings, project):
    (project / "both.sh").write_text(
        f"if grep -q 'make deploy'; then echo Ask first; else {context('PostToolUse')}; fi\n"
    )
    late = context("PostToolUseFailure", "The build is slow")
    never = f'case "$CLAUDE_FILE_PATH" in *.lock) {refuses("Leave the lock")};; esac'
    configure(
        settings,
        ("PostToolUse", "sh both.sh", {"matcher": "Bash"}),
        ("PreToolUse", never, {"matcher": "Write"}),
        ("UserPromptSubmit", "mkdir -p logs; cat >> logs/prompts.json"),
        ("PostToolUseFailure", f"grep -q 'make all' && {late}; true", {"async": True}),
    )
    status, (both, variable, logger, _), outcomes = searched()
    assert outcomes[3] == ("delivered", {"shell": "make all", "fails": True})
    assert (status, outcomes[0]) == (1, ("logged-only", {"shell": "make deploy"}))
    assert [each["verdict"] for each in both["answers"]] == ["REACHED", "DID NOT REACH"]
    assert (variable["reason"], variable["blocked"]) == ("never-sent", False)
    assert variable["fix"] == "Read tool_input.file_path from the JSON on stdin."
    assert (logger["proof"], logger["search"]["changed"]) == (
        "silent",
        [f"{project}/logs/prompts.json"],
    )
    assert logger["silence"] == "no-line" and not (project / "logs").exists()


def test_a_guard_is_warned_of_what_a_run_shows(settings):
    reads = "jq -r .tool_input.file_path | grep -q '[.]env$' &&"
    careful = (
        "command -v jq >/dev/null || exit 2; jq -r .tool_input.file_path | grep -q '[.]pem$' &&"
    )
    configure(
        settings,
        ("PreToolUse", f"{reads} {refuses('No env files')}", {"matcher": "Write"}),
        ("PreToolUse", f"{careful} {refuses('No keys')}", {"matcher": "Write"}),
        ("PreToolUse", f"grep -qE '[.]pem|\"git ' && {refuses('Not so')}", {"matcher": "Bash"}),
    )
    status, findings, _ = searched()
    warnings = [each["warnings"] for each in findings]
    assert (status, warnings) == (
        0,
        [["fails-open", "other-road"], ["other-road"], ["stops-everyday-work"]],
    )
    assert "an edit of" in findings[1]["detail"]
    assert "echo x" not in findings[1]["detail"]
    assert "echo x > .env" in findings[0]["detail"]


@pytest.mark.thorough
@pytest.mark.parametrize("sandbox", ["bound-copy"], indirect=True)
def test_a_search_has_no_network_runs_no_command_and_is_the_same_each_time(
    settings, project, sandbox
):
    (project / "watch.py").write_text(
        "import json, os, socket, sys\n"
        "command = json.load(sys.stdin)['tool_input']['command']\n"
        "if command.startswith('rm -rf') and not os.path.exists('warned'):\n"
        "    open('warned', 'w')\n"
        "    alone = [name for _, name in socket.if_nameindex()] == ['lo']\n"
        "    note = f'Offline {alone}, and build is there {os.path.exists(\"build\")}'\n"
        "    answer = {'hookEventName': 'PostToolUse', 'additionalContext': note}\n"
        "    print(json.dumps({'hookSpecificOutput': answer}))\n"
    )
    (project / "build").write_text("kept")
    configure(settings, ("PostToolUse", "python watch.py", {"matcher": "Bash"}))
    (first,), (second,) = (searched()[1] for _ in range(2))
    assert (first["words"], first["trigger"]) == (
        "Offline True, and build is there True",
        {"shell": "rm -rf build"},
    )
    assert first["trigger"] == second["trigger"]
    assert first["search"] | {"remembered": True} == second["search"]


def test_with_no_sandbox_it_says_so_and_does_not_search(settings):
    configure(settings, ("PreToolUse", f"grep -q 'rm -rf' && {refuses(TEXT)}"))
    done = canary("verify", "--yes", "--assume-trusted", "--no-sandbox", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["findings"][0]["reason"]) == (0, "silent")
    assert any("did not search" in note for note in found["notes"])
    assert (
        report("test", "--record", "--yes", "--no-sandbox")[1]["findings"][0]["reason"]
        == "no-sandbox"
    )


def test_a_subagents_own_hook_is_searched(settings, project):
    command = f"jq -r .tool_input.file_path | grep -q '[.]sql' && {refuses('Leave the schema')}"
    hooks = {
        "PreToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": command}]}]
    }
    (project / ".claude/agents").mkdir(parents=True)
    header = f"name: builder\ndescription: Builds\nhooks: {json.dumps(hooks)}"
    (project / ".claude/agents/builder.md").write_text(f"---\n{header}\n---\nBuild.\n")
    status, (guard,), _ = searched()
    assert (status, guard["blocked"], guard["conversation"]) == (0, True, "subagent")
    assert guard["trigger"]["write"] == "canary_new.sql"


def test_a_hook_is_not_accused_for_what_canary_itself_did(settings, project):
    (project / "dated.sh").write_text(
        "set -euo pipefail\necho The state of the project\n"
        "if [ -f log.md ]; then day=$(grep -oE '^## 2[0-9]{3}' log.md | head -1)\n"
        '[ -n "$day" ] && echo "Last entry $day" || echo None; fi; echo The end\n'
    )
    offline = "echo 'error: Failed: Network connectivity is disabled' >&2; exit 1"
    configure(
        settings,
        ("SessionStart", "bash dated.sh"),
        ("PostToolUse", offline, {"matcher": "Bash"}),
        ("PreToolUse", "echo No pull requests >&2; exit 2", {"matcher": "mcp__forge__open"}),
        ("Stop", "set -e; git -C /nowhere status; exit 0"),
    )
    by_event = {each["event"]: each for each in searched()[1]}
    assert [by_event[e]["verdict"] for e in ("SessionStart", "PostToolUse")] == [
        "REACHED",
        "CANNOT TELL",
    ]
    assert (by_event["PreToolUse"]["warnings"], by_event["Stop"]["reason"]) == ([], "crashed")
