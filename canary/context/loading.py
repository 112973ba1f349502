"""What the agent must do for a writing to be loaded, where it does not come at the start."""

import re
from pathlib import Path

from canary.config.instructions import Writing, Writings
from canary.session.plan import Action

_RUNS_COMMANDS = re.compile(r"!`|```!")
_STARTS_SERVERS = re.compile(r"(?i)mcp.?servers")


def action_for(writing: Writing, writings: Writings, *, is_confined: bool) -> Action | str | None:
    """A text says why it cannot be tried. With None, there is nothing to do."""
    harness = writings.setup.harness
    if writing.importer and writing.kind == "import":
        return action_for(writing.importer, writings, is_confined=is_confined)
    if why := writings.rules.untried.get(writing.kind):  # type: ignore[arg-type]
        return why
    if writing.part == "description" or writing.kind == "rule":
        return Action("read", str(_a_file_for(writing, writings))) if writing.globs else None
    if writing.kind == "instructions":
        if writing.folder and writings.rules.nested == "start":
            return Action("start", str(writing.folder))
        return Action("read", str(writing.folder / "canary_file.txt")) if writing.folder else None
    if f"own-{writing.kind}" not in harness.tools:
        return f"canary cannot make {harness.name} load a {writing.kind}."
    if any(map(_STARTS_SERVERS.fullmatch, writing.text.fields)):
        return "Loading it would start its MCP servers."
    if writing.text.fields.get("disable-model-invocation") == "true":
        return "Only a person can start it."
    if not is_confined and _RUNS_COMMANDS.search(writing.text.whole):
        return "Loading it would run its commands, which needs the sandbox with no network."
    if writing.kind == "skill":
        return Action("skill", writing.name, writing.name)
    return Action("subagent", writing.name)


def _a_file_for(rule: Writing, writings: Writings) -> Path:
    """A made-up one that fits its first glob. A real file could hold the rule's own words."""
    glob = next((each for each in rule.globs if each[0] != "!"), "*")
    name = re.sub(r"\{([^,}]*)[^}]*\}", r"\1", glob).removeprefix("./").lstrip("/")
    name = re.sub(r"(\*\*|/)$", lambda end: end[0].strip("*") + "*.txt", name).replace("**/", "")
    name = re.sub(r"\[(.)[^\]]*\]", r"\1", re.sub(r"\*+", "canary_file", name)).replace("?", "a")
    path = writings.setup.root / name.replace("..", "canary")
    return path / "canary_file.txt" if path.is_dir() else path
