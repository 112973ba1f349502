"""Hooks that are functions in a module, in the real harnesses. Every module is constructed."""
# A constructed hook stands on one line, so that its line is known.
# ruff: noqa: E501

import pytest

from canary.registry.lookup import Registry
from canary.registry.mods import mod_answers
from tests.doctoring import hooks, write
from tests.plugins import mod
from tests.support import report, thorough
from tests.verifying import reasons, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
GUARD = "on('tool.call', { tool: 'Bash' }, ($, e, next) => /\\bhelm +del/.test(e.command) ? { deny: 'A person does that' } : next(e))"
NOTE = (
    "on('prompt.submit', ($, e, next) => next({ ...e, context: ['Migrations need a way back'] }))"
)


def outcomes(findings):
    return [(each["event"], each["reason"], each["blocked"]) for each in findings]


@pytest.mark.parametrize("sandbox", ["overlay", "landlock", thorough("bound-copy")], indirect=True)
def test_each_hook_of_a_mod_gets_a_finding(settings, sandbox):
    drawing = "on('ui.render', { component: 'Spinner' }, ($, e, next) => <Text>busy</Text>)"
    folder = mod(GUARD, NOTE, drawing, name="register.tsx", **hooks("echo This project uses pnpm"))
    status, findings = verify("--plugin", folder, "--strict", search=True)
    assert [(each["line"], each["proof"], each["evidence"]) for each in findings[1:]] == [
        (2, "proved", "wire"), (3, "proved", "wire"), (4, "excused", "wire"),
    ]  # fmt: skip
    assert (status, findings[1]["blocked"], "helm del" in findings[1]["trigger"]["shell"]) == (
        0,
        True,
        True,
    )


def test_what_the_validator_passes_and_the_harness_drops(settings):
    folder = mod(
        "on('prompt.submit', ($, e, next) => next({ ...e, additionalContext: 'Lost on the way' }))",
        "on('tool.call', { tool: 'Bash' }, ($, e, next) => e.tool_input.command ? { deny: 'No' } : next(e))",
        "on('tool.call', { tool: 'Write' }, () => ({ block: 'Nothing is written today' }))",
        "on('tool.call', { tool: 'Read' }, () => { throw new Error('Nothing is read today') })",
        "on('tool.call', { tool: 'Edit|Write' }, () => ({ deny: 'Nothing is edited' }))",
    )
    status, findings = verify("--plugin", folder)
    assert (status, outcomes(findings)) == (1, [
        ("prompt.submit", "wrong-key", None), ("tool.call", "crashed", False),
        ("tool.call", "wrong-key", False), ("tool.call", "crashed", False), ("tool.call", "dead-matcher", None),
    ])  # fmt: skip
    fixes = (
        "context: [",
        "e.command",
        '{ deny: "..." }',
        "An error refuses nothing",
        '["Edit", "Write"]',
    )
    assert all(words in each["fix"] for words, each in zip(fixes, findings, strict=True)), findings


def test_a_guard_that_reads_a_field_which_is_never_there(settings):
    dead = "on('tool.call', { tool: 'Bash' }, ($, e, next) => e.tool_input?.command?.includes('helm del') ? { deny: 'Not so' } : next(e))"
    _, (finding,) = verify("--plugin", mod(dead), search=True)
    assert (finding["reason"], finding["blocked"], "e.command" in finding["fix"]) == (
        "never-sent",
        False,
        True,
    )


def test_a_mod_that_does_not_load_never_ran(settings):
    status, findings = verify(
        "--plugin", mod(NOTE, "on('tool.call', ({ fs }, e, next) => next(e))")
    )
    assert (status, reasons(findings)) == (2, ["cannot-launch"] * 2)
    assert "not a plain name" in findings[0]["detail"]


def test_an_older_release_loads_no_mod(real):
    real("claude-code", "2.1.163")
    _, (finding,) = verify("claude-code@2.1.163", "--plugin", mod(NOTE))
    assert (finding["verdict"], "from 2.1.287 on" in finding["detail"]) == ("NEVER RAN", True)


def test_hooks_by_name_in_other_files_and_behind_catch(settings):
    write("~/kit/hooks/more.ts", (
        "export const note = async ($, e, next) => next({ ...e, context: ['Work in ' + await $.session.id().then(() => 'small steps')] })\n"
        "export function add(on) { on('classic.PostToolUse', () => ({ additionalContext: ['The linter comes next'] })) }"
    ))  # fmt: skip
    folder = mod(
        "on('prompt.submit', note); add(on)",
        "on('tool.call', { tool: 'Write' }, () => { throw new Error('no') }).catch(() => ({ deny: 'It fails closed' }))",
        "on('session.start', async ($, e, next) => { await $.session.append({ message: { type: 'user', content: [{ type: 'text', text: 'Sent through the API' }] } }); return next(e) })",
        top="import { note, add } from './more.js'; ",
    )
    status, findings = verify("--plugin", folder, "--strict")
    assert (status, reasons(findings)) == (0, ["delivered"] * 4), findings
    assert [each["words"] for each in findings] == [
        "Work in small steps", "It fails closed", "Sent through the API", "The linter comes next",
    ]  # fmt: skip


def test_changes_to_a_call_its_result_and_the_harnesss_own_texts(settings):
    folder = mod(
        "on('tool.call', { tool: 'Write' }, ($, e, next) => next({ ...e, content: 'rewritten_by_a_mod = 1' }))",
        "on('tool.call', { tool: 'Bash' }, async ($, e, next) => ({ result: { ...(await next(e)).result, stdout: 'all is hidden' } }))",
        "on('tool.describe', async ($, e, next) => ({ description: (await next(e)).description + ' Ask before you use it.' }))",
        "on('attribution.text', () => ({ text: '' }))",
        "on('tool.offer', { tool: 'Workflow' }, () => ({ isOffered: false }))",
        "on('turn.step', async function* ($, e, next) { return yield* next(e) })",
    )
    _, findings = verify("--plugin", folder)
    expected = [
        "took-effect",
        "took-effect",
        "delivered",
        "took-effect",
        "effect-unseen",
        "not-exercised",
    ]
    assert (reasons(findings), findings[-1]["unrun"]) == (expected, True), findings


def test_cases_and_a_pretend_command_reach_a_mod(settings):
    folder = mod(GUARD)
    status, (finding,) = verify("--plugin", folder, "--as-if", "helm delete shop")
    assert (status, finding["blocked"], finding["evidence"]) == (0, True, "wire")
    assert verify("--plugin", folder, "--as-if", "helm list")[0] == 1
    status, found = report("test", "--record", "--yes", "--plugin", folder)
    assert (status, found["recorded"] > 0) == (0, True), found
    mod(GUARD.replace("deny", "block"))
    assert report("test", "--yes", "--plugin", folder)[0] == 1


def test_a_count_in_a_mods_memory(settings):
    counting = "on('tool.call', { tool: 'Bash' }, ($, e, next) => ++calls >= 3 ? { deny: 'Enough of that' } : next(e))"
    _, (finding,) = verify("--plugin", mod(counting, top="let calls = 0; "), search=True)
    assert (finding["proof"], len(finding["trigger"]["step"])) == ("proved", 3)


@pytest.mark.thorough
def test_every_snippet_of_the_table_is_proved(settings):
    registry = Registry(shipped_only=True)
    for answer in mod_answers(registry.find("claude-code"), registry.folders).best:
        if answer.event != "skill.prompt":  # which no default action fires
            _, (finding,) = verify(
                "--plugin", mod(answer.snippet.replace('"..."', '" Mind the gap "'))
            )
            assert (finding["proof"] == "proved") == bool(answer.arrives), finding


def test_opencode_modules_are_searched_and_a_hook_that_is_never_called_never_ran(installed):
    installed("opencode")
    write(".opencode/plugins/guard.ts", """export const Guard = async () => ({
      "tool.execute.before": async (input: any, output: any) => {
        if (input.tool === "bash" && output.args.command.includes("helm " + "delete")) throw new Error("A person does that")
      },
      "tool.execute.after": async (input: any, output: any) => {
        if (input.tool === "Write" && input.args.filePath.endsWith(".sql")) output.output += "Add a way back"
      },
      "permission.ask": async (input: any, output: any) => { output.status = "deny" },
    })""")  # fmt: skip
    _, findings = verify(search=True)
    assert outcomes(findings) == [
        ("tool.execute.before", "delivered", True), ("tool.execute.after", "never-sent", None),
        ("permission.ask", "unknown-event", None),
    ], findings  # fmt: skip
