"""The search on constructed hooks, in the real sandbox, with recorded payloads and no harness."""

from pathlib import Path

from canary.config.discovery import discover
from canary.registry.lookup import Registry
from canary.sandbox.choosing import Sandbox, proved_kind
from canary.scenarios.defaults import plan_for
from canary.search.search import Search
from canary.search.stored_samples import stored_samples
from canary.session.parallel import unreported
from canary.session.plan import Plan
from canary.session.project import Project
from canary.verify.silences import cause_of_silence
from tests.cases import git
from tests.support import executable
from tests.verifying import configure

OPENINGS = {
    "sh": 'input=$(cat)\nfield() { jq -r "$1 // empty" <<<"$input"; }\n'
    'refuse() { echo "Not so, please" >&2; exit 2; }\n',
    "py": "import json, os, re, subprocess, sys\nfrom pathlib import Path\n"
    "event = json.load(sys.stdin); call = event.get('tool_input', {})\n"
    "def refuse(): print('Not so, please', file=sys.stderr); sys.exit(2)\n",
    "js": "const fs = require('fs');\n"
    "const event = JSON.parse(fs.readFileSync(0, 'utf8')), call = event.tool_input;\n"
    "function refuse() { console.error('Not so, please'); process.exit(2); }\n",
    "mjs": "import fs from 'node:fs';\n"
    "const event = JSON.parse(fs.readFileSync(0, 'utf8')), call = event.tool_input;\n"
    "const refuse = () => { console.error('Not so, please'); process.exit(2); };\n",
}
RUNNERS = {"sh": "bash", "py": "python3", "js": "node", "mjs": "node"}
EVENTS = {
    "shell": ("PreToolUse", "Bash"),
    "write": ("PreToolUse", "Write"),
    "written": ("PostToolUse", "Write"),
    "ran": ("PostToolUse", "Bash"),
    "prompt": ("UserPromptSubmit", ""),
    "start": ("SessionStart", ""),
    "stop": ("Stop", ""),
}


def script(moment, language, code, name="hook"):
    """A hook whose `code` has the payload and a function that refuses. It starts on line 4 or 5."""
    executable(Path(f"{name}.{language}"), f"{OPENINGS[language]}{code}\n")
    return command(moment, f"{RUNNERS[language]} {name}.{language}")


def command(moment, line):
    event, matcher = EVENTS[moment]
    return event, line, {"matcher": matcher}


def search(*hooks, cache=None):
    """What was found for each hook."""
    root = Path.cwd()
    configure(root / ".claude/settings.json", *hooks)
    if not (root / ".git").exists():
        git(root, "init", "--quiet", "--initial-branch", "work")
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", "Start")
    harness = Registry().find("claude-code")
    table = (setup := discover(harness, root)).knowledge
    project = Project(setup, Sandbox(proved_kind([root]), offline=True))
    actions, planned = plan_for(project, setup.hooks, table, None, None)
    samples = {hook.id: stored_samples(setup, hook, ".py") for hook in setup.hooks}
    plan, kept = Plan(harness, None, actions, planned, project), cache and cache(setup)
    found = Search(plan, None, table, unreported, True, {}, kept, samples).carry_out(list(samples))
    return list(found.values())


def triggers(found):
    return [each.written for each in found.proposals if not (each.unsent or each.error)]


def silence(found):
    code, lines = cause_of_silence(found.tried, None)
    return code, " ".join(lines)
