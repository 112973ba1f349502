"""`canary worktree`: which copy of a project's config does the harness read?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from canary.base.errors import Unavailable
from canary.config.matchers import TOOL_ROLES
from canary.core.findings import Finding, Report, found
from canary.core.git import Checkout, locate
from canary.core.reasons import Reason
from canary.registry.harness import CORE_ROLES
from canary.registry.lookup import Registry
from canary.registry.observations import (
    Observations,
    Placement,
    save_observations,
    this_platform,
    today,
)
from canary.session.caveats import caveats
from canary.session.launch import Launch
from canary.session.own_hooks import OwnHooks
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.plan import Action, Plan, PlannedHook
from canary.session.programs import Program, none_on_path, resolve, targets, unavailable
from canary.session.run import run
from canary.session.trace import Trace


@dataclass(frozen=True)
class WorktreeLayout:
    name: str
    about: str
    config_in: str
    start_in: str
    empty_folder: bool = False  # the worktree has the config's folder, without the file


CONTROL = WorktreeLayout("checkout", "Config in the main checkout, started there", "main", "main")
WORKTREE = WorktreeLayout("worktree", "Config in the linked worktree alone", "worktree", "worktree")
MAIN = WorktreeLayout(
    "main", "Config in the main checkout alone, started in the worktree", "main", "worktree"
)
MAIN_AND_FOLDER = WorktreeLayout(
    "main-and-folder",
    "The same, with an empty config folder in the worktree",
    "main",
    "worktree",
    True,
)
SUBFOLDER = WorktreeLayout(
    "subfolder", "Config at the top, started in a subfolder", "main", "subfolder"
)
LAYOUTS = (CONTROL, WORKTREE, MAIN, MAIN_AND_FOLDER, SUBFOLDER)
PLACES = {"main": "the main checkout", "worktree": "the worktree", "subfolder": "the subfolder"}


def worktree(
    harnesses: Sequence[str] = (),
    *,
    save: str | Path | None = None,
    progress: Progress = unreported,
) -> Report:
    registry = Registry()
    chosen = targets(harnesses, registry)
    report = Report([] if chosen else [none_on_path(registry)])
    for target in chosen:
        try:
            program = resolve(target, progress)
            file = program.harness.config.probe_file
            if file is None or file.scope == "user":
                message = f"{program.label} reads no hooks from a project, so no copy can be wrong."
                raise Unavailable("not-exercised", message)
            placements = _measure_all(program, progress)
        except Unavailable as error:
            report.findings.append(unavailable(target.harness, error, target.release))
            continue
        report.findings += [_finding(program, each, placements) for each in LAYOUTS[1:]]
        report.notes += caveats(program)
        if (here := locate(Path.cwd())) and here.linked:
            files = _files_here(program, here, placements)
            report.extra.setdefault("files", []).extend(files)
        if save:
            kept = Observations(
                harness=program.harness.id,
                version=program.version,
                placements=[*placements.values()],
            )
            report.notes.append(f"Saved in {save_observations(Path(save), kept)}")
    report.counted = [f for f in report.findings if f.extra.get("layout") in (None, WORKTREE.name)]
    return report


def _measure_all(program: Program, progress: Progress) -> dict[str, Placement]:
    placed = in_parallel(lambda layout: _measure(program, layout), LAYOUTS, program.label, progress)
    if not placed[0].fired:
        message = f"{program.label} ran no hook even in an ordinary checkout."
        raise Unavailable("control-failed", message, f"See why: canary probe {program.harness.id}")
    return {placement.layout: placement for placement in placed}


def _measure(program: Program, layout: WorktreeLayout) -> Placement:
    harness = program.harness
    # Some harnesses fire the prompt event in a terminal alone.
    event = next(e for role in CORE_ROLES for e in harness.events_in((role,)))
    hook = PlannedHook(id=event, event=event, shape=harness.events[event].harmless[0])
    places: dict[Path | None, str] = {}
    cwds = []

    def lay_out(launch: Launch) -> None:
        made = _repository(launch)
        places.update({path: name for name, path in made.items()})
        launch.start_folder, launch.hooks_folder = made[layout.start_in], made[layout.config_in]
        if layout.empty_folder and (file := harness.config.probe_file):
            (made["worktree"] / file.path).parent.mkdir(parents=True)

    def look(launch: Launch, trace: Trace) -> None:
        # The payload's cwd can differ from the folder that relative commands start from.
        cwds.append(places.get(OwnHooks(launch).last_folder(), "elsewhere"))

    calls = (Action("shell"),) if harness.role(event) in TOOL_ROLES else ()
    trace = run(Plan(harness, program, calls, (hook,)), lay_out, look)
    if trace.failure:
        raise Unavailable(Reason.CONTROL_FAILED, trace.failure)
    runs = trace.runs[event]
    return Placement(
        layout=layout.name,
        event=event,
        fired=bool(runs),
        cwd=cwds[0] if runs else None,
        date=today(),
        platform=this_platform(),
    )


def _repository(launch: Launch) -> dict[str, Path]:
    box = launch.box
    places = {
        "main": box.project,
        "worktree": box.root / "linked",
        "subfolder": box.project / "sub",
    }
    box.git("commit", "--quiet", "--allow-empty", "--message", "Start")
    box.git("worktree", "add", "--quiet", "--detach", str(places["worktree"]))
    places["subfolder"].mkdir()
    return places


def _finding(program: Program, layout: WorktreeLayout, placements: dict[str, Placement]) -> Finding:
    placement = placements[layout.name]
    cwd = PLACES.get(placement.cwd or "", "another folder")
    outcome = f"fires, with {cwd} as its cwd" if placement.fired else "does not fire"
    fix = None
    if layout is WORKTREE and not placement.fired:
        file = Path(
            str(program.harness.config.probe_file and program.harness.config.probe_file.path)
        )
        if placements[MAIN.name].fired:
            fix = f"Put {file} in the main checkout."
        elif placements[MAIN_AND_FOLDER.name].fired:
            fix = f"Put {file} in the main checkout, and keep {file.parent}/ in the worktree."
    return found(
        Reason.CONFIG_READ if placement.fired else Reason.CONFIG_NOT_READ,
        f"{layout.about}: {outcome}.",
        harness=program.harness.id,
        version=program.version,
        event=placement.event,
        fix=fix,
        extra={"layout": layout.name, "fired": placement.fired, "cwd": placement.cwd},
    )


def _files_here(
    program: Program, here: Checkout, placements: dict[str, Placement]
) -> list[dict[str, object]]:
    """Lists this checkout's config files. `read` is None for a kind that was not measured."""
    config = program.harness.config
    measured = Path(config.probe_file.path if config.probe_file else "")
    with_folder = (here.root / measured.parent).is_dir()
    reads = {
        here.root: placements[WORKTREE.name].fired,
        here.main: placements[(MAIN_AND_FOLDER if with_folder else MAIN).name].fired,
    }
    if Path.cwd().resolve() != here.root and not placements[SUBFOLDER.name].fired:
        reads[here.root] = False
    return [
        {"harness": program.harness.id, "file": str(path)}
        | {"read": read if measured.match(file.path) else None}
        for base, read in reads.items()
        for file in config.files
        if file.scope in ("project", "local")
        for path in sorted(base.glob(file.path))
    ]
