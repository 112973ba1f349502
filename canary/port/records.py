"""Makes the record of a port: what the adapter must know to run the source's hooks on a target."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property
from pathlib import Path
from typing import Any

from canary.config.manifests import plugin_name
from canary.config.matchers import TOOL_ROLES, matched_tools, matches, mcp_example
from canary.config.port_lines import FORMAT, own_command
from canary.config.port_records import Record, fingerprint
from canary.config.secrets import Secrets
from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import fails_closed, in_background, refusing_statuses
from canary.port import forms
from canary.port.answers import answers_read, answers_written, statuses_that_refuse
from canary.registry.kinds import load_kinds
from canary.scripts.files import all_files
from canary.scripts.invocation import invocation_of

Json = dict[str, Any]
_ANY = "canary_any_tool"


@dataclass(eq=False)
class Translation:
    source: Setup
    source_version: str | None
    target: Setup
    target_version: str | None
    plugin: Path | None
    folder: Path  # of the adapter

    def event_for(self, hook: ConfiguredHook) -> str | None:
        return next(iter(self.target.harness.events_in((hook.role,)) if hook.role else ()), None)

    def can_inform(self, event: str) -> bool:
        return bool(self.target.knowledge.choose(self.target_version, event, "inform"))

    @cached_property
    def tools(self) -> dict[str, Json]:
        return forms.tool_forms(self.source, self.target)

    def kinds(self, hook: ConfiguredHook) -> list[str] | None:
        """Returns the kinds of tool that it is for, or None if it is for all."""
        if hook.role not in TOOL_ROLES or matches(hook, _ANY):
            return None
        named = (kind for kind, tool in self.tools.items() if matches(hook, tool["name"]))
        names = {self.tools[k]["name"] for k in (*matched_tools(hook), *named) if k in self.tools}
        # One tool may be of two kinds, as a patch is.
        return [kind for kind, tool in self.tools.items() if tool["name"] in names]

    def matcher_for(self, hook: ConfiguredHook) -> str | None:
        """Returns the target's matcher: None for every tool, and "" where no tool is the same."""
        if (kinds := self.kinds(hook)) is None:
            return None
        matching = self.target.harness.config.matching
        names = [name for kind in kinds for name in self.tools[kind]["called"]]
        names += matching.patch_tools if {"write", "edit"} & {*kinds} else []
        if matching.mcp and mcp_example(hook):
            names.append(matching.mcp.format(server=".+", tool=".+"))
        return "|".join(dict.fromkeys(names))

    def causes(self, hook: ConfiguredHook) -> list[str] | None:
        """Returns the reasons for its event that it is for, or None if it is for all."""
        subjects = hook.matching.subjects.get(hook.event, [])
        matched = [each for each in subjects if matches(hook, each)]
        return None if matched == subjects else matched

    def event_forms(self, hook: ConfiguredHook) -> Json:
        there, table = str(self.event_for(hook)), self.target.knowledge
        skipped = table.reply("not_a_turn_end") if hook.role == "turn-end" else None
        return {
            **forms.event_forms(self.source, hook.event, self.target, there),
            **({"skipped": skipped} if skipped else {}),
            **answers_read(self.source.knowledge, self.source_version, hook.event),
            "writes": answers_written(table, self.target_version, there),
        }

    @cached_property
    def variables(self) -> dict[str, str]:
        """Those that the source gives every hook, each with the place that it names."""
        running, data = self.source.harness.config.running, load_kinds(self.source.harness.id)
        stated = {n: value for n, value in running.variables.items() if re.match(r"\{[rs]", value)}
        stated |= {n: "{session}" for n in running.variables if n.endswith("_SESSION_ID")}
        if self.plugin:
            stated |= running.plugin_variables | dict.fromkeys(data.plugin_data.variables, "{data}")
        return stated

    def own_variables(self, hook: ConfiguredHook) -> dict[str, str]:
        """Returns those from its own file that its code names. A secret is not copied."""
        running, document = hook.harness.config.running, hook.source.document
        tables = (
            document.get((running.env_key or "",)),
            hook.handler.get(running.handler_env_key or ""),
        )
        code = "\n".join([hook.command or "", *all_files(self.source, hook).values()])
        secrets, named = Secrets([document]), set(re.findall(r"\w+", code))
        return {
            name: str(value)
            for table in tables
            for name, value in (table.items() if isinstance(table, dict) else ())
            if name in named and secrets.hide(str(value)) == str(value)
        }

    def entry(self, hook: ConfiguredHook) -> Json:
        """Returns the hook's part of the record."""
        stated = refusing_statuses(self.source, hook)
        table, is_late = self.source.knowledge, in_background(self.source, hook)
        refusing = statuses_that_refuse(table, self.source_version, hook.event, stated)
        command, placeholders = self._command(hook)
        entry = {
            "event": hook.event,
            "command": command,
            "folder": self._working_folder(hook),
            "seconds": hook.timeout,
            "placeholders": placeholders or None,
            "variables": self.own_variables(hook) or None,
            "tools": self.kinds(hook),
            "mcp": _as_a_pattern(hook) if hook.role in TOOL_ROLES and mcp_example(hook) else None,
            "causes": self.causes(hook),
            "refusing": None if is_late else refusing,
            "in_background": is_late or None,
            "fails_closed": fails_closed(self.source, hook) or None,
            "original": fingerprint(self.source, [hook]),
        }
        return {key: value for key, value in entry.items() if value is not None}

    def record(
        self, hooks: Mapping[str, ConfiguredHook], all_hooks: list[ConfiguredHook]
    ) -> Record:
        target = self.target.harness
        running, data = target.config.running, load_kinds(target.id).plugin_data
        theirs = [*running.variables, *running.plugin_variables, *data.variables]
        wanted = [self.kinds(hook) for hook in hooks.values() if hook.role in TOOL_ROLES]
        kinds = {kind for each in wanted for kind in (self.tools if each is None else each)}
        events = {hook.event: self.event_forms(hook) for hook in hooks.values()}
        for each in (each for each in events.values() if "results" in each):
            each["results"] = {
                kind: form for kind, form in each["results"].items() if kind in kinds
            }
        return {
            "format": FORMAT,
            "about": "canary port wrote this file. Edit the hooks of the source, and run it again.",
            "source": self.source.harness.id,
            "source_hooks": fingerprint(self.source, all_hooks),
            "hooks": {name: self.entry(hook) for name, hook in hooks.items()},
            "places": self._places(),
            "variables": self.variables,
            # A script that serves several harnesses would answer in the target's form.
            "hidden": [name for name in theirs if name not in self.variables],
            "facts": forms.fact_keys(self.target),
            "events": events,
            "tools": {kind: tool for kind, tool in self.tools.items() if kind in kinds},
            "patch_tools": target.config.matching.patch_tools,
            "mcp": forms.mcp_forms(self.source, self.target),
        }

    def _places(self) -> dict[str, Json]:
        """Each is in a variable of the target's, or else at a path from the adapter, or the cwd."""
        if not self.plugin:
            places = {"root": self.source.root, "start": self.source.start}
            return {n: {"path": os.path.relpath(path, self.folder)} for n, path in places.items()}
        variables = self.target.harness.config.running.variables
        project = {"from": [n for n, value in variables.items() if value in ("{root}", "{start}")]}
        plugin = {"path": os.path.relpath(self.plugin, self.folder)}
        found: dict[str, Json] = {"root": project, "start": project, "plugin": plugin}
        if "{data}" in self.variables.values():
            name = re.sub(r"[^\w-]", "-", plugin_name(self.source, self.plugin))
            own = load_kinds(self.target.harness.id).plugin_data.variables
            found["data"] = {"from": own, "path": f"~/.local/state/agent-plugins/{name}"}
        return found

    def _command(self, hook: ConfiguredHook) -> tuple[list[str], dict[str, str]]:
        """Returns its words, and what the source would write into them in the place of ${name}."""
        running, command = hook.harness.config.running, own_command(hook.command or "")
        stated = hook.source.file.placeholders or running.plugin_placeholders
        written_in = {n: v for n, v in self.variables.items() if n in self.source.rules.written_in}
        placeholders = written_in | (stated if self.plugin else {})
        if hook.arguments is not None:
            words, placeholders = [command, *hook.arguments], self.variables | placeholders
        elif not (invocation := invocation_of(self.source, hook)).shell:
            words = [f"${{root}}/{os.path.relpath(invocation.argv[0], self.source.root)}"]
            placeholders = {"root": "{root}"}
        else:
            for name in running.substitutes:
                command = command.replace(f"${name}", f'"${{{name}}}"')
            words = [running.shell, "-c", command]
        used = (name for name in placeholders if any(f"${{{name}}}" in word for word in words))
        return words, {name: placeholders[name] for name in used}

    def _working_folder(self, hook: ConfiguredHook) -> str:
        folder, running = self.source.working_folder(hook), hook.harness.config.running
        usual = running.scope_cwd.get(hook.source.scope, running.cwd)
        place = usual if usual in ("start", "plugin") else "root"
        base = {"start": self.source.start, "plugin": self.plugin}.get(place) or self.source.root
        return f"{{{place}}}/{os.path.relpath(folder, base)}".removesuffix("/.")


def _as_a_pattern(hook: ConfiguredHook) -> str:
    rule, matcher = hook.matching, str(hook.matcher)
    if prefix := rule.regex_prefix:
        own = matcher.removeprefix(prefix) if matcher.startswith(prefix) else translate(matcher)
        return f"(?i)^(?:{own})$"
    if rule.exact and re.fullmatch(rule.exact, matcher):
        names = re.split(f"[{re.escape(rule.separators)}]", matcher)
        return f"^(?:{'|'.join(re.escape(each.strip()) for each in names)})$"
    return f"^(?:{matcher})$" if rule.anchored else matcher
