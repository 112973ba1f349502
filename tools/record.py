"""Records fixtures and observations again, from real harnesses.

    tools/isolated python -m tools.record [HARNESS@VERSION...]

With no argument: the demo, and every release that has recordings. `make record` fetches them first.
"""

import shutil
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import msgspec

from canary.probe.scenarios import SCENARIOS
from canary.probe.sweep import cell_of, in_scenario, plans, sweep
from canary.registry.lookup import Registry
from canary.registry.observations import BASIC, Observations, save_observations, today
from canary.report.progress import showing_progress
from canary.session.launch import Launch
from canary.session.plan import Action, Plan, PlannedHook
from canary.session.programs import Program, resolve, targets
from canary.session.run import run
from canary.session.trace import Trace
from canary.transcripts import stores
from canary.transcripts.find import named_transcript
from canary.transcripts.opening import open_lines
from canary.transcripts.recordings import TRUTH_FILE, Recording, Truth
from canary.transcripts.transcript import Transcript
from tools.agreement import compare_recorded, main_transcript, truths
from tools.scrub import Scrubber

ROOT = Path(__file__).parents[1]
RECORDED = ROOT / "fixtures" / "recorded"
DEMO_HARNESS = "claude-code@pinned"
# Folder, what it shows, event, shape, and whether the session starts in a subfolder.
_DEMOS = (
    (
        "1-reached",
        "A hook prints JSON context after a tool",
        "PostToolUse",
        "nested-context",
        False,
    ),
    ("2-did-not-reach", "The same hook prints plain text", "PostToolUse", "stdout", False),
    ("3-never-ran", "The session starts in a subfolder", "PostToolUse", "nested-context", True),
    ("4-cannot-tell", "A hook ends the turn, and the person leaves", "PostToolUse", "halt", False),
)


def recorded_releases() -> list[str]:
    return [f"{path.parent.name}@{path.name}" for path in sorted(RECORDED.glob("*/*"))]


def record_release(program: Program) -> None:
    harness, scenario = program.harness, SCENARIOS[BASIC]
    folder = RECORDED / harness.id / program.version
    shutil.rmtree(folder, ignore_errors=True)

    def witness(launch: Launch, trace: Trace) -> None:
        wire = truths(trace)
        printed = {truth.sentinel for truth in wire} - {None}
        runs = [each for each in launch.runs if each.sentinel in printed]
        named = named_transcript(runs[0], Registry()) if runs else None
        # A session whose only prompt was blocked can leave no file, and the next one is another's.
        replaced = named and not named.exists() and len({each.session for each in launch.runs}) > 1
        if runs and not replaced:
            keep(launch, folder / f"{wire[0].shape}-{wire[0].event}", scenario.about, wire)

    planned = plans(program, scenario, harness.events_in(scenario.roles), list(harness.shapes))
    with showing_progress() as progress:
        findings = sweep(planned, progress, partial(run, after=witness))
    cells = [cell_of(in_scenario(finding, scenario)) for finding in findings]
    kept = Observations(harness=harness.id, version=program.version, cells=cells)
    save_observations(ROOT / "harnesses", kept.without_failures())
    comparisons = [each for launch in sorted(folder.iterdir()) for each in compare_recorded(launch)]
    for comparison in comparisons:
        if comparison.outcome != "agrees":
            print(f"  {comparison.outcome}: {comparison}")
    print(program.label, dict(Counter(comparison.outcome for comparison in comparisons)))


def record_demo(program: Program, name: str, about: str, event: str, shape: str, sub: bool) -> None:
    def lay_out(launch: Launch) -> None:
        launch.start_folder = launch.box.project / ("sub" * sub)
        launch.start_folder.mkdir(exist_ok=True)

    def witness(launch: Launch, trace: Trace) -> None:
        keep(launch, ROOT / "fixtures" / "demo" / name, about, truths(trace))

    hook = PlannedHook(id=event, event=event, shape=shape)
    run(Plan(program.harness, program, (Action("shell"),), (hook,)), lay_out, witness)


def keep(launch: Launch, folder: Path, about: str, wire: list[Truth]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    box, scrubber = launch.box, Scrubber(launch.box.root)

    def copy(source: Path, name: str) -> str:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open_lines(source, [launch.harness]) as file:
            (folder / name).write_text(scrubber.lines(file.read()))
        return name

    for runs in box.state.glob("projects/*/runs/*.jsonl"):
        copy(runs, f"state/projects/project/runs/{runs.name}")
    names = []
    if main := main_transcript(launch):
        with Transcript(main, Registry(), launch.harness) as transcript:
            for each in [main, *transcript.timeline_files(), *transcript.subagent_files()]:
                # Without the harness's dot folder, so that no harness takes these for its own.
                name = Path(*each.relative_to(box.home).parts[1:]).as_posix()
                if stored := stores.split(each):
                    name = f"{stored[1]}.jsonl"  # its rows, since fixtures are text
                names.append(copy(each, scrubber.paths(name)))
    recording = Recording(
        about=about,
        harness=launch.harness.id,
        version=launch.program.version,
        date=today(),
        transcript=names[0] if names else None,
        wire=wire,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / TRUTH_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(recording)) + b"\n")


def main(names: list[str]) -> None:
    registry = Registry(shipped_only=True)
    for target in targets(names or recorded_releases(), registry):
        record_release(resolve(target))
    for demo in () if names else _DEMOS:
        record_demo(resolve(targets([DEMO_HARNESS], registry)[0]), *demo)


if __name__ == "__main__":
    main(sys.argv[1:])
