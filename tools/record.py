"""Records fixtures and observations again, from real harnesses.

    tools/isolated python -m tools.record [HARNESS@VERSION...]

With no argument: the demo, and every release that has recordings. `make record` fetches them first.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path

import msgspec

from canary.probe.scenarios import SCENARIOS, touch
from canary.probe.sweep import Trial, plan, sweep
from canary.probe.wire import Reading, read_wire
from canary.registry.lookup import Registry
from canary.registry.observations import BASIC, Observations, save_observations, today
from canary.report.progress import showing_progress
from canary.session.launch import Launch, launching
from canary.session.programs import Program, resolve, targets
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

    def witness(launch: Launch, trial: Trial, readings: dict[str, Reading]) -> None:
        runs = [reading.run for reading in readings.values() if reading.run]
        named = named_transcript(runs[0], Registry()) if runs else None
        # A session whose only prompt was blocked can leave no file, and the next one is another's.
        replaced = named and not named.exists() and len({run.session for run in launch.runs}) > 1
        if runs and not replaced:
            name = "-".join([trial.shape, *list(readings)[:1]])
            keep(launch, folder / name, scenario.about, truths(trial, readings))

    trials = plan(harness, scenario, harness.events_in(scenario.roles), list(harness.shapes))
    with showing_progress() as progress:
        cells = [each.cell for each in sweep(program, trials, progress, witness)]
    kept = Observations(harness=harness.id, version=program.version, cells=cells)
    save_observations(ROOT / "harnesses", kept.without_failures())
    comparisons = [each for launch in sorted(folder.iterdir()) for each in compare_recorded(launch)]
    for comparison in comparisons:
        if comparison.outcome != "agrees":
            print(f"  {comparison.outcome}: {comparison}")
    print(program.label, dict(Counter(comparison.outcome for comparison in comparisons)))


def record_demo(program: Program) -> None:
    for name, about, event, shape, in_subfolder in _DEMOS:
        with launching(program) as launch:
            if in_subfolder:
                launch.start_folder = launch.box.project / "sub"
                launch.start_folder.mkdir()
            launch.add_hooks([launch.emit_hook(event, shape)])
            launch.turn([touch(launch)])
            trial = Trial(SCENARIOS[BASIC], shape, (event,))
            wire = truths(trial, {event: read_wire(launch, event, shape)})
            keep(launch, ROOT / "fixtures" / "demo" / name, about, wire)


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
    if not names:
        record_demo(resolve(targets([DEMO_HARNESS], registry)[0]))


if __name__ == "__main__":
    main(sys.argv[1:])
