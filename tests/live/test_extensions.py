"""Pi's extensions, whose handlers return their answers."""

import pytest

from canary.session.plan import Action, Plan
from canary.session.run import run
from tests.doctoring import write
from tests.support import report
from tests.verifying import verify

pytestmark = pytest.mark.live
GUARD = """import { type ExtensionAPI, isToolCallEventType } from "@earendil-works/pi-coding-agent"
export default function (pi: ExtensionAPI) {
  pi.on("tool_call", async (event) => {
    if (isToolCallEventType("bash", event) && event.input.command.includes("helm " + "delete")) {
      return { block: true, reason: "A person does that" }
    }
  })
}"""


def test_each_handler_gets_the_verdict_of_what_it_returns(installed):
    installed("pi")
    write(
        ".pi/extensions/notes.ts",
        """export default function (pi: any) {
          pi.on("session_start", () => ({ message: { content: "A returned start goes nowhere" } }))
          pi.on("before_agent_start", (event: any) => ({
            systemPrompt: `${event.systemPrompt} Use tabs here`,
          }))
          pi.on("tool_call", () => ({ reason: "A reason alone stops nothing" }))
          pi.on("tool_result", (event: any) => ({
            content: [...event.content, { type: "text", text: "Remember the linter afterwards" }],
          }))
          pi.on("agent_start", () => pi.sendMessage({ customType: "a", content: "Read the notes" }))
        }""",
    )
    write("~/.pi/agent/extensions/broken.js", "export default (")
    write(".pi/settings.json", {"packages": ["npm:a-package"]})
    _, findings = verify("pi")
    assert [(each["event"], each["verdict"]) for each in findings] == [
        ("", "NEVER RAN"),
        ("session_start", "DID NOT REACH"),
        ("before_agent_start", "REACHED"),
        ("tool_call", "DID NOT REACH"),
        ("tool_result", "REACHED"),
        ("agent_start", "REACHED"),
        ("", "CANNOT TELL"),
    ], findings


@pytest.mark.thorough
def test_the_search_finds_what_a_guard_refuses(installed):
    installed("pi")
    quiet = 'pi.on("session_start", (_, ctx) => { ctx.ui.notify("On guard") })\n  pi.on('
    write(".pi/extensions/guard/index.ts", GUARD.replace("pi.on(", quiet))
    _, (start, guard) = verify("pi", search=True)
    assert (guard["reason"], guard["blocked"]) == ("delivered", True), guard
    assert (start["reason"], "tool_call" in str(start)) == ("silent", False), start


def test_a_case_is_played_against_a_guard(installed):
    installed("pi")
    write(".pi/extensions/guard.ts", GUARD)
    cases = '[[case]]\nshell = "helm delete app"\nblocked = true\nsees = "A person does that"\n'
    write(".canary.toml", f'{cases}[[case]]\nshell = "ls"\nblocked = false\n')
    status, found = report("test", "pi", "--yes", "--assume-trusted")
    assert (status, [each["passed"] for each in found["findings"]]) == (0, [True, True]), found


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "text", "is_trusted"),
    [
        ("trust.json", "{}", False),
        ("trust.json", '{"PROJECT": true}', True),
        ("trust.json", '{"/": true, "PROJECT": false}', False),
        ("settings.json", '{"defaultProjectTrust": "always"}', True),
    ],
)
def test_doctor_says_when_a_projects_guard_is_skipped(real, name, text, is_trusted):
    program, reasons = real("pi"), []

    def lay_out(launch):
        home, project = launch.box.home, launch.box.project
        launch.options = []
        guard = 'export default (pi) => pi.on("tool_call", () => ({ block: true }))'
        launch.add_file(write(project / ".pi/extensions/guard.js", guard), guard)
        own = text.replace("PROJECT", str(project))
        launch.add_file(write(home / ".pi/agent" / name, own), own)
        _, found = report("doctor", "--harness", "pi", env={"HOME": str(home)}, cwd=project)
        reasons.extend(each["reason"] for each in found["findings"])

    trace = run(Plan(program.harness, program, (Action("shell"),), ()), before=lay_out)
    assert trace.played[0].happened != is_trusted
    assert ("untrusted-folder" in reasons) != is_trusted
