"""The sessions behind fixtures/traces, which `python -m tools.record_traces` plays again."""

from tests.support import ROOT
from tests.verifying import TEXT, context

FOLDER = ROOT / "fixtures/traces"
REFUSE = f"echo {TEXT} >&2; exit 2"

BEHIND_A_TAP = "grep -q 'taps/hook[0]' .claude/settings.json"

# Sentinels: the harness, the scenario, the event and the shape. The table has the right answer.
CELLS = [
    ("claude-code", "basic", "PostToolUse", "nested-context"),
    ("claude-code", "basic", "PostToolUse", "stdout"),
    ("claude-code", "basic", "SessionStart", "text-then-json"),
    ("claude-code", "basic", "UserPromptSubmit", "block"),
    ("claude-code", "basic", "PreToolUse", "deny"),
    ("claude-code", "basic", "PostToolUse", "halt"),
    ("claude-code", "basic", "Stop", "block"),
    ("claude-code", "basic", "Stop", "deny"),
    ("claude-code", "basic", "SessionEnd", "stdout"),
    ("claude-code", "failing-tool", "PostToolUse", "nested-context"),
    ("claude-code", "subagent", "PostToolUse", "nested-context"),
    ("claude-code", "subagent", "SubagentStop", "block"),
    ("claude-code", "compaction", "SessionStart", "nested-context"),
    ("claude-code", "mcp-tool", "PreToolUse", "exit-2"),
    ("codex", "basic", "PreToolUse", "dual-deny"),
    ("gemini-cli", "basic", "BeforeModel", "block"),
    ("copilot-cli", "basic", "preToolUse", "exit-1"),
    ("droid", "basic", "UserPromptSubmit", "stdout"),
]

# A person's hooks on Claude Code: each is an event, a command, further keys, and then the right
# reason and whether the action was stopped.
HOOKS: dict[str, list[tuple]] = {
    "context": [("PostToolUse", context("PostToolUse"), {}, "delivered", None)],
    "plain": [("PostToolUse", f"echo {TEXT}", {}, "logged-only", None)],
    "silent": [("PostToolUse", "true", {}, "silent", None)],
    "person": [("Stop", """echo '{"systemMessage": "Bye"}'""", {}, "not-for-the-model", None)],
    "guard": [("PreToolUse", REFUSE, {}, "delivered", True)],
    "exit-1": [("PreToolUse", f"echo {TEXT} >&2; exit 1", {}, "wrong-exit-status", False)],
    "dead-guard": [("PreToolUse", """echo '{"permission": "deny"}'""", {}, "not-sent", False)],
    "prompt": [("UserPromptSubmit", REFUSE, {}, "prompt-stopped", True)],
    "halt": [
        (
            "Stop",
            """echo '{"continue": false, "stopReason": "Go on now"}'""",
            {},
            "turn-ended",
            False,
        )
    ],
    "loop": [("Stop", REFUSE, {}, "delivered", True)],
    "long": [("SessionStart", "seq -s ' ' -f 'word%g' 1500", {}, "truncated", None)],
    "missing": [("SessionStart", "no-such-program", {}, "cannot-launch", None)],
    "killed": [("PostToolUse", "sleep 9", {"timeout": 1}, "timed-out", None)],
    "hangs": [("PostToolUse", "sleep 60", {}, "still-running", None)],
    "binary": [("PostToolUse", r"printf '\377\000\376 junk words'", {}, "binary-output", None)],
    "background": [("PostToolUse", f"echo {TEXT}", {"async": True}, "no-model-turn", None)],
    "untriggered": [("PostToolUse", "true", {"matcher": "WebFetch"}, "not-exercised", None)],
    "unread": [("PostToolUse", "true", {"timeout": "soon"}, "not-fired", None)],
    "varies": [("SessionStart", "echo Started at the time $(date +%s%N)", {}, "delivered", None)],
    "tap-only": [
        ("PreToolUse", f"{BEHIND_A_TAP} || exit 0; {REFUSE}", {}, "altered-by-harness", False)
    ],
    "tap-hides": [
        ("PreToolUse", f"{BEHIND_A_TAP} && exit 0; {REFUSE}", {}, "altered-by-harness", True)
    ],
    "read-only": [("SessionStart", "touch /usr/canary-test", {}, "left-out", None)],
    "same-text": [
        ("SessionStart", f"echo {TEXT}", {}, "delivered", None),
        ("SessionStart", f"echo {TEXT} >&2", {}, "logged-only", None),
    ],
    "hidden": [
        (
            "UserPromptSubmit",
            "echo Not this prompt, please >&2; exit 2",
            {},
            "prompt-stopped",
            True,
        ),
        ("PreToolUse", "echo This guard is broken >&2; exit 1", {}, "wrong-exit-status", False),
        ("PreToolUse", "echo This guard really works >&2; exit 2", {}, "delivered", True),
        ("PostToolUse", context("PostToolUse"), {}, "delivered", None),
    ],
}

ALLOW = (
    """echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'"""
)
DENY = ALLOW.replace('"allow"', f'"deny","permissionDecisionReason":"{TEXT}"')
FAILS = f"echo {TEXT} >&2; exit 1"
# The same on other harnesses, whose id is the first part of the name.
HOOKS |= {
    "codex.context": [("PostToolUse", context("PostToolUse"), {}, "delivered", None)],
    "codex.plain": [("PostToolUse", f"echo {TEXT}", {}, "logged-only", None)],
    "codex.guard": [("PreToolUse", REFUSE, {}, "delivered", True)],
    "codex.exit-1": [("PreToolUse", FAILS, {}, "wrong-exit-status", False)],
    "codex.prompt": [("UserPromptSubmit", REFUSE, {}, "prompt-stopped", True)],
    "codex.missing": [("SessionStart", "no-such-program", {}, "cannot-launch", None)],
    "gemini-cli.silent": [("AfterTool", "true", {}, "silent", None)],
    "gemini-cli.guard": [("BeforeTool", REFUSE, {}, "delivered", True)],
    "gemini-cli.both-streams": [
        ("BeforeTool", f"echo {TEXT}; echo It has failed >&2; exit 2", {}, "delivered", True)
    ],
    "copilot-cli.plain": [("postToolUse", f"echo {TEXT}", {}, "logged-only", None)],
    "droid.overruled": [
        ("PreToolUse", ALLOW, {}, "silent", None),
        ("PreToolUse", DENY, {}, "crowded-out", False),
    ],
}


def harness_of(name):
    return name.rpartition(".")[0] or "claude-code"
