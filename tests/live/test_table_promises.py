"""What the table tells people to paste or to run does what it says, on the real harnesses."""

import json
import random
import shlex
import tomllib
from typing import NamedTuple

import pytest

from canary.hook.emit import mint
from canary.probe.scenarios import SCENARIOS
from canary.registry.lookup import Registry
from canary.report.table.content import entries, falsifier
from canary.report.table.receives import HOOK_COMMAND, minimal_config
from canary.report.table.release import Release
from canary.report.table.snippets import PLACEHOLDER, for_blocking, for_context, plugin_for
from canary.session.run import run
from canary.session.script import carries
from tests.support import executable, report

pytestmark = pytest.mark.live
ENTRIES = [each for each in entries(Registry(shipped_only=True)) if each.harness.package]
QUICK_PASTES = {"claude-code-PreToolUse-block", "codex-basic-context"}


@pytest.fixture(autouse=True)
def patience(home, monkeypatch):
    """On a busy machine, the slowest harness needs more than the usual deadline to start."""
    monkeypatch.setenv("CANARY_DEADLINE", "240")


class Paste(NamedTuple):
    event: str
    suggestion: object
    blocks: bool

    @property
    def effect(self):
        cell = self.suggestion.cell
        return cell.effect if cell else "tool-stopped"  # a refusal of a permission has no cell


def pastes(entry):
    """Each snippet once, on the newest release that gives it, by release, scenario and name."""
    knowledge, seen, launches = entry.knowledge, set(), {}
    for version in reversed(knowledge.measured):
        release = Release(knowledge, version)
        for event in entry.harness.events:
            for blocks, suggest in enumerate((for_context, for_blocking)):
                found = suggest(release, event)
                if not found or (event, found.snippet) in seen:
                    continue
                seen.add((event, found.snippet))
                scenario = found.cell.scenario if found.cell else "interactive"
                # Notes share a launch, as they would a config. A refusal would disturb them.
                name = f"{event}-block" if blocks else f"{scenario}-context"
                key = (version, scenario, name)
                launches.setdefault(key, []).append(Paste(event, found, bool(blocks)))
    for (version, scenario, name), group in launches.items():
        old = f"@{version}" * (version != entry.harness.package.pinned)
        label = f"{entry.harness.id}{old}-{name}"
        marks = () if label in QUICK_PASTES else pytest.mark.thorough
        yield pytest.param(entry.harness.id, version, scenario, group, id=label, marks=marks)


def put_in(launch, paste, text):
    """With the table's own minimal config. Gives the file that shows that the hook ran."""
    harness, snippet = launch.harness, paste.suggestion.snippet
    mark = launch.box.root / f"{paste.event}.ran"
    code = snippet.code.replace(PLACEHOLDER, text)
    launch.hooked.add(paste.event)
    if snippet.file:
        path = launch.hooks_folder / snippet.file
        witness = plugin_for(harness, paste.event, "record", str(mark))
        path = path.with_stem(paste.event.replace(".", "-"))
        if "export default" in code:  # a file has only one, and files are loaded by name
            launch.add_file(path.with_stem(f"0-{path.stem}"), witness.code)
        else:
            code = f"{witness.code.replace('const Hook', 'const Fired')}\n{code}"
        launch.add_file(path, code)
        return mark
    # Once, as the table says of a turn's end. A second call then shows that calls can run.
    once = f"mkdir {shlex.quote(str(mark))} 2>/dev/null" + " || exit 0" * bool(paste.effect)
    script = executable(launch.box.root / f"{paste.event}.sh", f"#!/bin/sh\n{once}\n{code}\n")
    config = minimal_config(harness, paste.event)
    parse = {"toml": tomllib.loads, "json": json.loads}.get(config.language, str)
    folder = launch.box.home if config.path.startswith("~/") else launch.hooks_folder
    content = parse(config.text.replace(HOOK_COMMAND, str(script)))
    launch.add_file(folder / config.path.removeprefix("~/"), content)
    return mark


def broken_promise(paste, text, trace, without_hooks):
    cell = paste.suggestion.cell
    requests = trace.summaries if cell and cell.context == "summary" else trace.requests
    if cell and cell.context == "subagent":
        requests = [each for each in requests if each.conversation == "subagent"]
    holders = [each for each in requests if carries(each, text)]
    if cell and cell.verdict == "REACHED" and not cell.later and not holders:
        return "its text is in no request"
    if cell and cell.verdict != "REACHED" and holders:
        return "its text arrived, and the table says that it does not"
    calls = [each for each in trace.played if each.asked]
    # An event with no role belongs to one of the calls that its trigger makes.
    guarded = calls[:1] if trace.harness.role(paste.event) else calls[:-1]
    if paste.effect == "tool-stopped" and all(each.happened for each in guarded):
        return "the call ran, or was never asked for"
    if paste.effect == "tool-stopped" and not (
        holders or calls[-1].happened or without_hooks().played[0].happened
    ):
        return "nothing shows that a call could have run"
    if paste.effect in ("prompt-stopped", "turn-ended") and trace.requests_of(trace.turns[0]):
        return "the prompt went to the model"
    if paste.effect == "turn-continued":
        ends = [each for each in requests if each.final and each.time < holders[0].time]
        if not any(trace.turn_at(e.time) is trace.turn_at(holders[0].time) for e in ends):
            return "the turn did not go on"
    return None


@pytest.mark.parametrize(
    ("name", "version", "scenario", "group"), [each for e in ENTRIES for each in pastes(e)]
)
def test_a_pasted_snippet_arrives_or_blocks_as_promised(real, name, version, scenario, group):
    program = real(name, version)
    texts, marks, ran = {paste.event: mint() for paste in group}, {}, set()

    def before(launch):
        marks.update({each.event: put_in(launch, each, texts[each.event]) for each in group})

    def after(launch, trace):
        ran.update(event for event, mark in marks.items() if mark.exists())

    plan = SCENARIOS[scenario].on(program.harness).plan(program, [])
    trace = run(plan, before, after)
    assert ran == set(texts), trace.failure
    faults = {
        each.event: broken_promise(each, texts[each.event], trace, lambda: run(plan))
        for each in group
    }
    assert faults == dict.fromkeys(texts)


def sampled_cells(entry):
    """One that arrives, one that is lost, and one from beyond the basic scenario."""
    version = entry.harness.package.pinned
    cells = [c for c in entry.knowledge.cells(version, None) if c.conclusive and not c.size]
    basic = [cell for cell in cells if cell.scenario == "basic"]
    strata = {
        "arrives": [cell for cell in basic if cell.verdict == "REACHED"],
        "lost": [cell for cell in basic if cell.verdict == "DID NOT REACH"],
        "elsewhere": [cell for cell in cells if cell.scenario != "basic"],
    }
    for stratum, found in strata.items():
        cell = random.Random(f"{entry.harness.id} {stratum}").choice(found)
        command = falsifier(entry.harness, version, cell, narrowed=True)
        quick = entry.harness.id == "claude-code" and stratum != "elsewhere"
        marks = () if quick else pytest.mark.thorough
        label = f"{entry.harness.id}-{stratum}"
        yield pytest.param(entry.harness.id, command, cell, id=label, marks=marks)


@pytest.mark.parametrize(
    ("name", "command", "cell"), [each for e in ENTRIES for each in sampled_cells(e)]
)
def test_a_cells_own_command_gives_its_verdict(real, name, command, cell):
    real(name)
    status, found = report(*shlex.split(command)[1:])
    (finding,) = found["findings"]
    keys = ("verdict", "effect", "raw", "later", "pair")
    assert {key: finding[key] for key in keys} == {key: getattr(cell, key) for key in keys}, command
    assert status == cell.verdict.exit_status
