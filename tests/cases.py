"""The small projects in fixtures/cases, laid out on disk."""

import json
import subprocess
from pathlib import Path

from tests.support import ROOT


def load_cases(pattern="*"):
    files = sorted((ROOT / "fixtures/cases").glob(f"{pattern}.json"))
    return [case for path in files for case in json.loads(path.read_text())["cases"]]


def conditional_cases():
    return json.loads((ROOT / "fixtures/search/conditional.json").read_text())["cases"]


def ten_conditional_hooks():
    """The healthy ones for Claude Code and three more, each with a text of its own."""
    healthy = [c for c in conditional_cases() if not c["cause"] and c["harness"] == "claude-code"]
    files, hooks = {}, {}
    for number, case in enumerate(healthy):
        for name, text in case["files"].items():
            text = text.replace("/hooks/", f"/hooks{number}/").replace("linter", f"linter {number}")
            if name != ".claude/settings.json":
                files[name.replace("hooks/", f"hooks{number}/")] = text
            else:
                ((event, groups),) = json.loads(text)["hooks"].items()
                hooks.setdefault(event, []).extend(groups)
    note = '{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"Pin them"}}'
    for event, matcher, command in (
        ("PreToolUse", "Read", "grep -q '[.]pem\"' && { echo No keys, please >&2; exit 2; }; true"),
        ("PostToolUse", "Bash", f"grep -q 'npm install' && echo '{note}'; true"),
        ("SessionStart", "", "[ -f HANDOFF.md ] && echo Read the handoff first; true"),
    ):
        group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
        hooks.setdefault(event, []).append(group)
    return {"files": files | {".claude/settings.json": json.dumps({"hooks": hooks})}}


def repaired(case):
    """The twin, mended as the printed fix says. `repair` replaces fields, and single files."""
    repair = case["repair"]
    files = {name: text for name, text in (case["files"] | repair.get("files", {})).items() if text}
    return case | repair | {"files": files, "name": f"{case['name']}-repaired"}


def git(folder, *arguments):
    identity = ["-c", "user.name=canary", "-c", "user.email=canary@example.invalid"]
    brief = ["-c", "maintenance.auto=false"]  # or each commit starts a second git
    done = subprocess.run(
        ["git", *identity, *brief, *arguments], cwd=folder, check=True, capture_output=True
    )
    return done.stdout.decode()


def lay_out(case, project):
    """Returns the folder to start in. A name may start with ~/, or with main/ in a worktree."""
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "--message", "Start")
    top = project
    if case.get("layout") == "worktree":
        top = project.with_name("linked")
        git(project, "worktree", "add", "--quiet", str(top))
    for name, text in case["files"].items():
        first, _, rest = name.partition("/")
        path = {"~": Path.home() / rest, "main": project / rest}.get(first, top / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if text.startswith("#!") and name not in case.get("not_executable", []):
            path.chmod(0o755)
    start = top / "sub" if case.get("layout") == "subdir" else top
    start.mkdir(exist_ok=True)
    return start
