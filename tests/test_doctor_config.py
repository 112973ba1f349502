import codecs
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.cases import git, lay_out
from tests.doctoring import (
    CLAUDE,
    CODEX,
    REGISTRY,
    advice,
    commands,
    examined,
    faults,
    handler,
    hooks,
    pasted,
    pasted_setting,
    write,
)


@pytest.mark.parametrize(
    ("harness", "path"),
    [
        ("claude-code", ".claude/hooks.json"),
        ("claude-code", "~/.claude/hooks.json"),
        ("codex", ".codex/hooks/hooks.json"),
        ("gemini-cli", ".gemini/hooks.json"),
        ("grok-cli", ".grok/hooks.json"),
    ],
)
def test_a_file_that_is_never_read_and_the_command_that_moves_it(harness, path):
    write(path, hooks("exit 0"))
    (found,) = examined(harness)
    assert (found.reason, len(found.hooks)) == ("wrong-file", 1)
    subprocess.run(pasted(found), shell=True, check=True)
    assert faults(harness) == []


def test_a_stray_copy_of_hooks_that_are_read_is_no_fault():
    write(".claude/hooks.json", hooks())
    write(CLAUDE, hooks())
    write(".claude/config.json", {"theme": "dark"})
    assert examined() == []


def test_a_subfolder_loses_only_the_hooks_that_its_harness_reads_from_the_start_folder(project):
    files = {CLAUDE: json.dumps(hooks()), CODEX: json.dumps(hooks())}
    start = lay_out({"layout": "subdir", "files": files}, project)
    (found,) = examined(start=start)
    assert (found.reason, pasted(found)) == ("wrong-folder", "cd ..")
    assert faults("codex", start) == faults(start=project) == []


@pytest.mark.parametrize(
    ("harness", "name"),
    [("codex", CODEX), ("codex", f"main/{CODEX}"), ("claude", f"main/{CLAUDE}")],
)
def test_the_other_checkout_and_the_command_that_mends_it(harness, name, project):
    start = lay_out({"layout": "worktree", "files": {name: json.dumps(hooks())}}, project)
    (found,) = examined(harness, start)
    assert found.reason == "wrong-checkout"
    subprocess.run(pasted(found), shell=True, check=True, cwd=start)
    assert faults(harness, start) == []


def test_a_file_that_does_not_parse_has_a_line_and_no_hooks():
    write(CLAUDE, '{\n"hooks": {\n"Stop": [}\n}')
    (found,) = examined()
    assert (found.reason, found.extra["line"], found.hooks) == ("invalid-syntax", 3, ())


@pytest.mark.parametrize("text", ['{"theme": ', '// mine\n{"theme": "dark"}', "", "[]", "null"])
def test_a_file_with_nothing_about_hooks_is_left_alone(text):
    write(CLAUDE, text)
    assert examined() == []


def test_each_harness_has_its_own_extensions():
    marked = codecs.BOM_UTF8 + json.dumps(hooks()).encode()
    write(CLAUDE, marked)
    write(CODEX, marked)
    assert (faults(), faults("codex")) == ([], ["rejected-syntax"])
    write(CLAUDE, json.dumps(hooks())[:-1] + ",\n}")
    assert faults() == ["rejected-syntax"]


def test_utf_16_is_read_so_that_its_hooks_can_be_named():
    write(CLAUDE, codecs.BOM_UTF16_BE + json.dumps(hooks()).encode("utf-16-be"))
    assert [(d.reason, len(d.hooks)) for d in examined()] == [("rejected-syntax", 1)]


@pytest.mark.parametrize("field", [{"timeout": None}, {"async": "true"}])
def test_a_field_of_the_wrong_type(field):
    write(CLAUDE, hooks(**field))
    (found,) = examined()
    write(CLAUDE, hooks(**pasted_setting(found)))
    assert (found.reason, examined()) == ("invalid-entry", [])


def test_a_repeated_event_loses_the_first():
    group = json.dumps([{"hooks": [handler()]}])
    write(CLAUDE, f'{{"hooks": {{"Stop": {group},\n"Stop": {group}}}}}')
    assert [(d.reason, d.extra["line"]) for d in examined()] == [("repeated-key", 2)]
    write(CLAUDE, f'{{"model": "a", "model": "b", "hooks": {{"Stop": {group}}}}}')
    assert examined() == []


def test_hooks_json_overrides_settings_event_by_event():
    write(".factory/hooks.json", hooks("true a")["hooks"])
    write(".factory/settings.json", hooks("true b"))
    (found,) = examined("droid")
    assert (found.reason, *commands(found)) == ("overridden", "true b")
    write(".factory/settings.json", hooks("true b", "Stop"))
    assert faults("droid") == []


@pytest.mark.parametrize(
    ("harness", "path", "event", "code", "lost"),
    [
        ("claude-code", CLAUDE, "Stop", "invalid-entry", 1),
        ("claude-code", CLAUDE, "PreToolUse", "voided-file", 2),
        ("codex", CODEX, "Stop", "voided-file", 2),
    ],
)
@pytest.mark.parametrize(
    "bad",
    [{"command": "true"}, handler(timeout="30"), handler(type="shell"), handler(["true", "a b"])],
)
def test_what_a_bad_entry_costs(harness, path, event, code, lost, bad):
    def lay(entry):
        write(path, {"hooks": hooks()["hooks"] | {event: [{"hooks": [entry]}]}})

    lay(bad)
    (found,) = examined(harness)
    assert (found.reason, len(found.hooks)) == (code, lost)
    lay(bad | pasted_setting(found))
    assert examined(harness) == []


def test_an_entry_in_the_wrong_layout_is_rewritten():
    write(CLAUDE, {"hooks": {"PostToolUse": [handler(matcher="Bash")]}})
    (found,) = examined()
    write(CLAUDE, {"hooks": {"PostToolUse": [json.loads(pasted(found))]}})
    assert (found.reason, examined()) == ("invalid-entry", [])


def test_events_need_their_wrapper_or_the_lack_of_one():
    write(CLAUDE, hooks()["hooks"])
    write(".factory/hooks.json", hooks())
    for harness in ("claude-code", "droid"):
        (found,) = examined(harness)
        assert (found.reason, len(found.hooks)) == ("invalid-entry", 1)


def test_other_keys_void_a_file_only_where_the_harness_minds():
    for path in (CLAUDE, CODEX):
        write(path, hooks(note="x") | {"$schema": "x"})
    assert (faults(), faults("codex")) == ([], ["voided-file"])
    write(CLAUDE, hooks() | {"permissions": {"allow": "Bash"}})
    (found,) = examined()
    assert (found.reason, pasted_setting(found)) == ("voided-file", {"allow": ["Bash"]})


@pytest.mark.parametrize("name", ["posttooluse", "PostToolUs", "post_tool_use", "AfterTool"])
def test_a_misspelt_or_foreign_event(name):
    write(CLAUDE, hooks(event=name))
    (found,) = examined()
    assert (found.reason, found.verdict, found.extra["line"]) == ("unknown-event", "NEVER RAN", 3)
    assert pasted(found) == '"PostToolUse"'


def test_an_event_or_a_tool_that_may_be_new_is_only_advice():
    write(CLAUDE, {"hooks": hooks(event="MemorySaved")["hooks"]})
    assert (faults(), advice()) == ([], ["unknown-event"])
    write(CLAUDE, hooks(event="PreToolUse", matcher="Teleport"))
    assert (faults(), advice()) == ([], ["dead-matcher"])


@pytest.mark.parametrize(
    ("harness", "event", "matcher", "right"),
    [
        ("claude-code", "PreToolUse", "edit|write", "Edit|Write"),
        ("claude-code", "PreToolUse", "Bahs", "Bash"),
        ("claude-code", "PreToolUse", "Bash(git commit:*)", "Bash"),
        ("claude-code", "PreToolUse", "apply_patch", "Write"),
        ("claude-code", "PreToolUse", "MultiEdit", "Edit"),
        ("claude-code", "PreToolUse", "mcp__github", "mcp__github__.*"),
        ("claude-code", "PostToolUse", r".*\.py$", "Edit|Write"),
        ("claude-code", "PostToolUse", "(Edit", "Edit"),
        ("claude-code", "SessionStart", "Startup", "startup"),
        ("claude-code", "PreToolUse", "(?i)Bash", "Bash"),
        ("codex", "PreToolUse", "Edit, Write", "Edit|Write"),
    ],
)
def test_a_matcher_that_matches_nothing(harness, event, matcher, right):
    path = CODEX if harness == "codex" else CLAUDE
    write(path, hooks(event=event, matcher=matcher))
    (found,) = examined(harness)
    assert (found.verdict, pasted_setting(found)) == ("NEVER RAN", {"matcher": right})
    write(path, hooks(event=event, matcher=right))
    assert examined(harness) == []


def test_a_permission_rule_that_is_no_expression_is_not_mended_as_one():
    write(CLAUDE, hooks(event="PreToolUse", matcher="Edit(**/*.py)"))
    (found,) = examined("claude-code")
    assert 'Match Edit, and give the hook "if": "Edit(**/*.py)"' in found.fix


@pytest.mark.parametrize(
    "matcher",
    ["*", ".*", "Edit|MultiEdit", "Edit, Write", "^(Bash|Read)$", "mcp__.*", "mcp__a__b", "Web.*"],
)
def test_healthy_matchers(matcher):
    write(CLAUDE, hooks(event="PreToolUse", matcher=matcher))
    assert examined() == []


@pytest.mark.parametrize(
    ("matcher", "in_javascript", "in_rust"),
    [
        ("^(?!Read).*", [], ["invalid-entry"]),
        ("(?<=B)ash", [], ["invalid-entry"]),
        ("(?i)bash", ["invalid-entry"], []),
        ("(?P<name>Bash)", ["invalid-entry"], []),
        (r"Bash|\(?!|[(?=]", [], []),
    ],
)
def test_a_matcher_is_read_by_its_harnesss_engine(matcher, in_javascript, in_rust):
    for path in (CLAUDE, CODEX):
        write(path, hooks(event="PostToolUse", matcher=matcher))
    assert (faults(), faults("codex")) == (in_javascript, in_rust)


@pytest.mark.parametrize(
    "matcher", ["(" * 1990, "(" * 990 + ")" * 990, "(" * 50_000, "\ud800."], ids=len
)
def test_a_hostile_matcher_crashes_no_engine(matcher):
    write(CLAUDE, hooks(event="PostToolUse", matcher=matcher))
    assert set(faults()) <= {"invalid-entry"}


def test_a_matcher_is_ignored_on_an_event_with_nothing_to_match():
    write(CLAUDE, hooks(event="Stop", matcher="bash"))
    assert examined() == []


def test_a_tool_is_no_way_to_start_a_session():
    write(CLAUDE, hooks(matcher="Bash"))
    assert [(d.verdict, d.fix) for d in examined()] == [("NEVER RAN", "Remove the matcher.")]


def test_an_alias_that_holds_only_in_an_imported_file():
    write(CLAUDE, hooks(event="Stop"))
    assert faults("cursor") == []
    write(".cursor/hooks.json", {"version": 1, "hooks": {"Stop": [{"command": "true"}]}})
    assert [pasted(d) for d in examined("cursor")] == ['"stop"']


def test_a_filter_needs_a_tool_call():
    write(CLAUDE, hooks(event="Stop", **{"if": "Bash(git *)"}))
    assert faults() == ["dead-filter"]
    write(CLAUDE, hooks(event="PreToolUse", **{"if": "Bash(git *)"}))
    assert faults() == []


def test_timeouts_in_the_wrong_unit():
    path = ".gemini/settings.json"
    write(path, hooks(timeout=30))
    (found,) = examined("gemini")
    assert (found.verdict, pasted_setting(found)) == ("DID NOT REACH", {"timeout": 30000})
    write(path, hooks(timeout=500))
    assert (faults("gemini"), advice("gemini")) == ([], ["timeout-unit"])
    write(path, hooks("sleep 1", timeout=500))
    assert faults("gemini") == ["timeout-unit"]
    for name in (path, CLAUDE):
        write(name, hooks(timeout=30000))
    assert (examined("gemini"), faults(), advice()) == ([], [], ["timeout-unit"])


def test_duplicates_across_layers_are_advice():
    write(CODEX, hooks())
    write(f"~/{CODEX}", hooks())
    (found,) = examined("codex")
    assert (found.reason, found.advice) == ("duplicate", True)
    assert "twice" in found.detail
    write(CODEX, hooks(event="Stop"))
    assert examined("codex") == []


KEYS = "hooks Stop PreToolUse preToolUse matcher type command bash timeout event args if ( * $X/y"
WORDS = st.sampled_from(KEYS.split())
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | WORDS
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)
HANDLERS = st.dictionaries(WORDS, VALUES, max_size=4)


@settings(max_examples=10, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(VALUES, HANDLERS, HANDLERS)
def test_any_json_gets_findings_with_a_place(project, value, group, entry):
    git(project, "init", "--quiet")
    events = {"PreToolUse": [group | {"hooks": [handler() | entry]}, entry], "Stop": value}
    for harness in REGISTRY.harnesses:
        file = harness.config.probe_file
        if file and file.path.endswith(".json"):
            for document in (value, {"hooks": value}, events, {"hooks": events}):
                write(file.path, json.dumps(document, indent=1))
                lines = json.dumps(document, indent=1).count("\n") + 1
                for found in examined(harness.id, trusted=False):
                    assert 1 <= found.extra["line"] <= lines
                    assert found.where.endswith(f":{found.extra['line']}")
                    assert found.detail
                    assert found.fix
            Path(file.path).unlink()
