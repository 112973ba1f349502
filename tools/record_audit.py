"""Records fixtures/audit again: real sessions with ordinary hooks, and the wire's truth.

    tools/isolated python -m tools.record_audit [HARNESS@VERSION...]

With no argument: every release that has a recording. `make record` fetches them first.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from canary.registry.launching import Option
from canary.registry.lookup import Registry
from canary.registry.observations import today
from canary.session.launch import Launch, launching
from canary.session.programs import Program, resolve, targets
from canary.session.script import Step
from canary.transcripts.audit.rules import audit_rules
from canary.transcripts.find import stored_transcripts
from canary.transcripts.transcript import Transcript
from tools import ordinary_hooks
from tools.ordinary_hooks import MARK, NESTED, TOP, Ordinary
from tools.scrub import REMOVED, Scrubber

RECORDED = Path(__file__).parents[1] / "fixtures" / "audit"
FORKS = {"claude-code": "--fork-session"}
_LABEL_WORDS = 9


def _touch(name: str) -> Step:
    return Step("shell", {"command": f"touch {name}"})


def converse(launch: Launch) -> list[Ordinary]:
    """A long turn with a subagent, then a resume and a fork where the harness has them."""
    harness = launch.harness
    hooks = ordinary_hooks.everyday(TOP if harness.id == "copilot-cli" else NESTED)
    hooks += ordinary_hooks.unusual() if harness.id == "claude-code" else []
    ordinary_hooks.install(launch, hooks)
    launch.patience = 240
    launch.use("subagent")
    names = ("plain", "secret", "forbidden", "risky", "twin", "big", "reviewed", "judged")
    task = Step("subagent", {"prompt": "Do the subagent's part."}, inner=[_touch("inner")])
    launch.turn([*map(_touch, names), task, _touch("last")])
    if launch.offers("resume"):
        launch.turn([_touch("resumed")], "resume")
    if flag := FORKS.get(harness.id):
        launch.options.append(Option(args=[flag]))
        launch.turn([_touch("forked"), _touch("halted")], "resume")
    if failure := launch.failed_control():
        raise SystemExit(failure)
    return hooks


class _KeepingNotes(Scrubber):
    """Keeps what the hooks printed, and the short labels around it."""

    def value(self, value: Any) -> Any:
        if not (isinstance(value, str) and MARK in value):
            return super().value(value)
        lines = self.paths(value).split("\n")
        return "\n".join(
            x if MARK in x or len(x.split()) <= _LABEL_WORDS else REMOVED for x in lines
        )


def record(program: Program) -> None:
    with launching(program) as launch:
        hooks = converse(launch)
        wire = ordinary_hooks.wire_truth(launch, hooks)
        keep(program, launch.box.home, _KeepingNotes(launch.box.root), wire)
    print(f"{program.label}: {sum(each['runs'] for each in wire)} runs of {len(hooks)} hooks")


def keep(program: Program, home: Path, scrubber: Scrubber, wire: list[dict[str, Any]]) -> None:
    harness, registry = program.harness, Registry()
    folder = RECORDED / harness.id / program.version
    shutil.rmtree(folder, ignore_errors=True)
    beside = audit_rules(harness.id, registry.folders).beside
    for main in stored_transcripts(harness, home):
        with Transcript(main, registry, harness) as transcript:
            files = [main, *transcript.subagent_files(), *(main.parent / name for name in beside)]
        for file in files:
            # Without the harness's dot folder, so that no harness takes these for its own.
            name = Path(*file.relative_to(home).parts[1:]).as_posix()
            target = folder / "transcripts" / scrubber.paths(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(scrubber.lines(file.read_bytes()))
    about = {"format": 1, "harness": harness.id, "version": program.version, "date": today()}
    (folder / "truth.json").write_text(json.dumps(about | {"wire": wire}, indent=1) + "\n")


def main(names: list[str]) -> None:
    recorded = [f"{path.parent.name}@{path.name}" for path in sorted(RECORDED.glob("*/*"))]
    for target in targets(names or recorded, Registry(shipped_only=True)):
        record(resolve(target))


if __name__ == "__main__":
    main(sys.argv[1:])
