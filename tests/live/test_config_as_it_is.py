"""A verdict from the wire holds with the person's own config. The projects are constructed."""

import json

import pytest

from tests.support import executable, thorough, write_lines
from tests.verifying import configure, context, verify

pytestmark = pytest.mark.live
REFUSE = "echo Refused by policy >&2; exit 2"


def outcome(*flags, **options):
    status, findings = verify(*flags, **options)
    return status, *(findings[-1][key] for key in ("reason", "blocked", "evidence"))


def test_a_guard_that_gemini_spoils_by_its_own_expansion_is_dead(project, installed):
    installed("gemini-cli")
    guard = 'c=$(cat); case "${c:-}" in *push*) echo "No pushing here" >&2; exit 2;; esac'
    hooks = {"BeforeTool": [{"hooks": [{"type": "command", "command": guard}]}]}
    write_lines(project / ".gemini/settings.json", {"hooks": hooks})
    assert outcome("--as-if", "git push") == (1, "altered-by-harness", False, "wire")


def test_a_guard_whose_args_an_old_release_ignores_is_dead(project, installed):
    installed("claude-code", "2.1.87")
    (project / "guard.sh").write_text(REFUSE)
    configure(project / ".claude/settings.json", ("PreToolUse", "sh", {"args": ["guard.sh"]}))
    assert outcome("--as-if", "touch ran") == (1, "altered-by-harness", False, "wire")


def test_a_text_whose_args_an_old_release_ignores_is_lost(project, installed):
    installed("claude-code", "2.1.87")
    hook = ("SessionStart", "echo", {"args": ["Mind the linter"]})
    configure(project / ".claude/settings.json", hook)
    assert outcome() == (1, "altered-by-harness", None, "wire")


@pytest.mark.parametrize("root", ["$CLAUDE_PLUGIN_ROOT", "${CLAUDE_PLUGIN_ROOT}"])
def test_a_variable_in_single_quotes_is_not_expanded(root, settings, project):
    executable(project / "p/say.sh", "#!/bin/sh\necho Mind the linter\n")
    configure(project / "p/hooks/hooks.json", ("SessionStart", f"'{root}/say.sh'"))
    status, (finding,) = verify("--plugin", "p")
    assert (status, finding["verdict"]) == (2, "NEVER RAN")


def test_a_plugin_at_the_top_of_the_project_is_exercised(settings, project):
    write_lines(project / ".claude-plugin/plugin.json", {"name": "demo"})
    configure(project / "hooks/hooks.json", ("PostToolUse", context("PostToolUse")))
    assert outcome("--plugin", ".") == (0, "delivered", None, "wire")


@pytest.mark.parametrize(
    ("rule", "command", "right"),
    [
        ("Bash(touch *)", 'bash -c "cd . && touch ran"', (1, "not-stopped", False, "wire")),
        ("Bash(touch *)", "cd . && touch ran", (0, "delivered", True, "wire")),
        # Claude Code refuses this one by itself, so only a harmless call can show the stop.
        ("Bash(rm *)", "rm -rf ~", (0, "delivered", True, "predicted")),
    ],
)
def test_the_harness_applies_its_own_filter(rule, command, right, settings):
    configure(settings, ("PreToolUse", REFUSE, {"if": rule}))
    assert outcome("--as-if", command) == right


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("claude-code", "PreToolUse"),
        ("codex", "PreToolUse"),
        ("grok-cli", "PreToolUse"),
        thorough("qwen-code", "PreToolUse"),
    ],
)
def test_the_real_command_is_never_executed(name, event, project, tmp_path, installed):
    configure(project / installed(name).harness.config.probe_file.path, (event, "cat > /dev/null"))
    harm = tmp_path / "harm"
    found = outcome(name, "--as-if", f"touch {harm}", "--no-sandbox")
    assert (found, harm.exists()) == ((1, "not-stopped", False, "wire"), False)


def test_the_config_file_is_the_persons_byte_for_byte(settings, project):
    same = '[ "$(cat .claude/settings.json)" = "$(cat mine)" ] || echo The file was changed'
    more = {"permissions": {"allow": ["Read"]}, "model": "sonnet", "env": {"WORD": "mine"}}
    configure(settings, ("SessionStart", same), **more)
    (project / "mine").write_bytes(settings.read_bytes())
    # It speaks only behind a tap, so the launch with none must have had the file unchanged.
    assert outcome()[1:] == ("altered-by-harness", None, "wire")


@pytest.mark.parametrize(
    "command",
    [
        "echo Started at $(date +%s%N) as process $$",
        "head -c 600 /dev/urandom | tr -cd a-z",
        "echo The word is $WORD and $OTHER",
    ],
)
def test_text_that_varies_or_needs_the_persons_variables_is_confirmed(command, settings):
    configure(settings, ("SessionStart", command), env={"OTHER": "pears"})
    assert outcome(env={"WORD": "apples"}) == (0, "delivered", None, "wire")


def test_a_hook_that_needs_a_secret_is_not_blamed_where_the_harness_has_none(settings):
    configure(settings, ("SessionStart", '[ -z "$MY_TOKEN" ] || echo Signed in to the tracker'))
    assert outcome(env={"MY_TOKEN": "constructed"}) == (0, "delivered", None, "predicted")


def test_settings_cannot_turn_the_harness_away_from_the_scripted_model(settings):
    away = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9", "CLAUDE_CODE_USE_BEDROCK": "1"}
    configure(settings, ("SessionStart", "echo Mind the linter"), env=away)
    assert outcome() == (0, "delivered", None, "wire")


def test_permissions_that_stop_every_call_are_set_aside_and_that_is_said(settings):
    configure(settings, ("PostToolUse", context("PostToolUse")), permissions={"ask": ["Bash"]})
    status, (finding,) = verify()
    assert (status, finding["evidence"]) == (0, "predicted"), json.dumps(finding)


def test_a_guard_can_read_the_env_file_that_cannot_steer_the_harness(project, installed):
    installed("gemini-cli")
    (project / ".env").write_text("export GOOGLE_GENAI_USE_VERTEXAI=true\nBAD=push\n")
    script = f'. ./.env; [ -z "$GOOGLE_GENAI_USE_VERTEXAI" ] && grep -q "$BAD" && {{ {REFUSE}; }}'
    executable(project / "guard.sh", f"#!/bin/sh\n{script}\nexit 0\n")
    configure(project / ".gemini/settings.json", ("BeforeTool", "./guard.sh"))
    assert outcome("--as-if", "git push") == (0, "delivered", True, "wire")
