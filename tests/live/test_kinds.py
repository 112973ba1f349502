"""`verify` on each kind of hook, in the real harnesses, with constructed projects."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.doctoring import hooks, write
from tests.support import report
from tests.verifying import context, reasons, verify

pytestmark = pytest.mark.live
DENIAL = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
DENIAL["permissionDecisionReason"] = "The policy server forbids pushes"


def outcomes(findings):
    return [(each["reason"], each["evidence"], each["blocked"]) for each in findings]


def handlers(**by_event):
    return {"hooks": {event: [{"hooks": listed}] for event, listed in by_event.items()}}


@pytest.fixture
def server():
    """/STATUS answers with that status and a denial, or with a note after a tool."""

    class Policy(BaseHTTPRequestHandler):
        def do_POST(self):
            payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            note = {"hookEventName": "PostToolUse", "additionalContext": self.headers["X-Note"]}
            answer = note if payload["hook_event_name"] == "PostToolUse" else DENIAL
            body = json.dumps({"hookSpecificOutput": answer}).encode()
            self.send_response(int(self.path[1:]))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Policy) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{serving.server_port}"
        serving.shutdown()


def test_an_installed_plugin_runs_and_its_manifest_can_opt_out(installed, home):
    installed("copilot-cli")
    records = []
    for name, manifest in {"lint": {}, "quiet": {"hooks": {}}}.items():
        folder = home / ".copilot/installed-plugins/_direct" / name
        write(folder / "plugin.json", {"name": name} | manifest)
        note = f"""echo '{{"additionalContext": "The plugin {name} speaks"}}'"""
        listed = [{"type": "command", "bash": each} for each in (note, "echo Plain text is lost")]
        events = {"sessionStart": listed[:1], "postToolUse": listed[1:]}
        write(folder / "hooks.json", {"version": 1, "hooks": events})
        records.append({"name": name, "enabled": True, "cache_path": str(folder)})
    write(home / ".copilot/config.json", {"installedPlugins": records})
    _, findings = verify("copilot-cli")
    assert outcomes(findings) == [("delivered", "wire", None), ("logged-only", "wire", None)]


@pytest.mark.parametrize(
    ("sandbox", "evidence"),
    [("overlay", "wire"), ("bound-copy", "wire"), ("none", "predicted")],
    indirect=["sandbox"],
)
def test_machine_wide_hooks_run_where_a_mount_can_show_them(sandbox, evidence, installed, tmp_path):
    installed("codex")
    heard, lost = hooks(context("SessionStart")), hooks("echo Plain text is lost", "PostToolUse")
    write(tmp_path / "system/etc/codex/hooks.json", {"hooks": heard["hooks"] | lost["hooks"]})
    _, findings = verify("codex", *sandbox)
    assert outcomes(findings) == [("delivered", evidence, None), ("logged-only", evidence, None)]


def test_a_skill_and_a_subagent_are_activated_so_that_their_hooks_fire(settings, home):
    def front_matter(name, more):
        heard = hooks(context("PreToolUse", f"A note from {name}"), "PreToolUse")["hooks"]
        stated = json.dumps(heard | hooks(f"echo Lost words of {name}", "Stop")["hooks"])
        return f"---\nname: {name}\ndescription: A test\n{more}\nhooks: {stated}\n---\nWork.\n"

    write("~/.claude/skills/lint/SKILL.md", front_matter("lint", "disable-model-invocation: true"))
    write(".claude/agents/file.md", front_matter("reviewer", "tools: Bash"))
    _, findings = verify()
    assert outcomes(findings) == [("delivered", "wire", None), ("logged-only", "wire", None)] * 2
    assert [each["event"] for each in findings[1::2]] == ["Stop", "SubagentStop"]


def test_what_a_server_answers_is_judged(settings, server):
    note = {"headers": {"X-Note": "Sent with $MY_TOKEN"}, "allowedEnvVars": ["MY_TOKEN"]}
    with socket.create_server(("127.0.0.1", 0)) as closed:
        nobody = f"http://127.0.0.1:{closed.getsockname()[1]}"
    before = [{"type": "http", "url": url} for url in (f"{server}/403", nobody)]
    after = [{"type": "http", "url": f"{server}/200"} | note]
    write(settings, handlers(PreToolUse=before, PostToolUse=after))
    _, (failing, absent, heard) = verify("--online", env={"MY_TOKEN": "a-token"})
    assert (failing["verdict"], failing["blocked"]) == ("DID NOT REACH", False)
    assert "HTTP status 403" in failing["detail"]
    assert (absent["verdict"], absent["unrun"]) == ("CANNOT TELL", True)
    assert (heard["reason"], heard["words"]) == ("delivered", "Sent with a-token")

    write(settings, handlers(PreToolUse=[{"type": "http", "url": f"{server}/200"}]))
    _, (unrun,) = verify("--as-if", "git push")
    assert (unrun["reason"], "--online" in unrun["detail"]) == ("untested-guard", True)
    status, findings = verify("--online", "--as-if", "git push")
    assert (status, outcomes(findings)) == (0, [("delivered", "wire", True)])
    assert findings[0]["runs"][0]["stdout"].count("forbids pushes") == 1


def test_the_scripted_model_answers_for_prompt_and_agent_hooks(settings):
    asking = {"type": "prompt", "prompt": "Is this safe? $ARGUMENTS"}
    write(settings, handlers(PreToolUse=[asking]))
    _, (ending,) = verify()
    assert (ending["reason"], ending["blocked"]) == ("turn-ended", True)
    assert "continueOnBlock" in ending["fix"]

    mended = asking | {"continueOnBlock": True}
    write(settings, handlers(PreToolUse=[mended], Stop=[asking | {"type": "agent"}]))
    status, findings = verify()
    assert (status, outcomes(findings)) == (0, [("delivered", "wire", True)] * 2)
    assert all("judgment is not tested" in each["detail"] for each in findings)

    write(settings, handlers(PreToolUse=[asking]))
    status, (guard,) = verify("--as-if", "git push")
    assert (status, guard["verdict"], guard["judgment"]) == (3, "CANNOT TELL", "scripted")
    write(".canary.toml", {"case": [{"shell": "git push", "blocked": True}]})
    status, found = report("test", "--yes", "--assume-trusted")
    assert (status, reasons(found["findings"])) == (3, ["case-undecided"])


def test_the_hooks_of_a_module_are_recorded_in_opencode(installed):
    installed("opencode")
    write(
        ".opencode/plugins/notes.ts",
        """export const Notes = async () => ({
          "chat.message": async () => ({ additionalContext: "A returned value goes nowhere" }),
          "tool.execute.after": async (input: any, output: any) => {
            output.output += "Remember the linter afterwards"
          },
          "tool.execute.before": async (input: any, output: any) => {
            output.args = { ...output.args, command: `true; ${output.args.command}` }
          },
          "session.idle": async () => {},
          // It has no "chat.params".
        })""",
    )
    write("~/.config/opencode/plugins/broken.js", "export const Broken = (")
    write("opencode.json", {"model": "elsewhere/large", "plugin": ["a-package"]})
    _, findings = verify("opencode")
    assert [(each["event"], each["reason"]) for each in findings] == [
        ("", "cannot-launch"),
        ("chat.message", "wrong-key"),
        ("tool.execute.before", "no-effect"),
        ("tool.execute.after", "delivered"),
        ("session.idle", "unknown-event"),
        ("", "not-exercised"),
    ]
    assert findings[3]["evidence"] == "wire"
