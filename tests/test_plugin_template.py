"""OpenCode's plugin, run by Node with constructed calls."""

import json
import shutil
import subprocess

import pytest

from canary.config.layouts import Hook, hook_document
from canary.registry.lookup import Registry, own_harness_file

DRIVER = """
const hooks = await Canary({ directory: process.cwd(), worktree: "/" })
const output = { args: { command: "ls" }, output: "ok" }
const call = hooks[HOOKS[0].event]({ tool: "bash", sessionID: "ses_a" }, output)
console.log(JSON.stringify(await call.then(() => output.output, (error) => [error.message])))
"""


def result(command, event="tool.execute.after", seconds=60):
    """The tool's output afterwards, or a list with the error that was thrown."""
    if not shutil.which("node"):
        pytest.skip("Node is not on PATH.")
    plugin = hook_document(Registry().find("opencode").config, [Hook(event, command)])
    plugin = plugin.replace("TIMEOUT_SECONDS = 60", f"TIMEOUT_SECONDS = {seconds}")
    node = ["node", "--input-type=module"]
    done = subprocess.run(node, input=plugin + DRIVER, capture_output=True, text=True, timeout=25)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_command_gets_the_tool_and_its_input(project):
    assert result("cat > payload", "tool.execute.before") == "ok"
    payload = json.loads((project / "payload").read_text())
    assert (payload["tool_name"], payload["tool_input"]) == ("bash", {"command": "ls"})
    assert (payload["session_id"], payload["project"]) == ("ses_a", str(project))


def test_what_it_prints_is_applied():
    assert result("""echo '{"output":"a `b` ${c}"}'""").endswith("\na `b` ${c}\n</hook_output>")
    assert result("""echo '{"throw":"no"}'""", "tool.execute.before") == ["Refused by a hook: no"]


@pytest.mark.parametrize(
    "command",
    ["no-such-program", "echo text", "echo null", """echo '{"throw":"no"}'; exit 1""", "yes"],
)
def test_it_fails_open(command):
    assert result(command) == "ok"


def test_a_command_that_hangs_is_given_up():
    assert result("sleep 30", seconds=0.2) == "ok"


def test_a_process_left_behind_does_not_hold_up_the_answer():
    assert "late" in result("""sleep 4 & echo '{"output":"late"}'""", seconds=3)


@pytest.mark.parametrize("key", ['plugin_template = "A {hooks}"', 'plugin_template_file = "a.js"'])
def test_a_persons_own_template_is_inline_or_beside_their_file(key):
    own = own_harness_file(Registry().find("opencode"))
    own.parent.mkdir(parents=True)
    own.write_text(f"format = 1\n[config]\n{key}\n")
    own.with_name("a.js").write_text("A {hooks}")
    assert hook_document(Registry().find("opencode").config, []) == "A []"
