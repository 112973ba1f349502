"""Plans what `install` and `uninstall` change. Every file is read before any is written."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from difflib import unified_diff
from pathlib import Path

from msgspec import Struct

from canary.base.errors import UsageError
from canary.base.files import is_read_only, locking, write_whole
from canary.config.discovery import discover
from canary.config.document import decode
from canary.config.marker import EPOCH, read_marker
from canary.config.reading import parse_document
from canary.config.secrets import Secrets
from canary.config.setup import Setup
from canary.core.git import locate
from canary.core.reasons import Verdict
from canary.doctor.examine import examine
from canary.hook.state import project_folder
from canary.install import targets
from canary.install.editors import Editor, editor, read_config
from canary.install.lines import Purpose, handler, line_body, purpose_of
from canary.registry.harness import Harness
from canary.registry.lookup import Registry, on_path

_PATIENCE_SECONDS = 60


class FileChange(Struct):
    setup: Setup
    place: targets.TargetFile
    editor: Editor
    before: bytes | None

    @property
    def path(self) -> Path:
        return self.place.path

    @property
    def matters(self) -> bool:
        return self.editor.content != self.before

    @property
    def diff(self) -> str:
        """Returns the change as a diff, with the secrets in the person's own lines hidden."""
        contents = [content or b"" for content in (self.before, self.editor.content)]
        secrets = Secrets(parse_document(content, self.path) for content in contents)
        old, new = (secrets.hide(decode(content).text).splitlines() for content in contents)
        name = self.setup.spell(self.path)
        return "\n".join(unified_diff(old, new, name, name, lineterm=""))

    @property
    def hindrance(self) -> str | None:
        """Says why the file must not be written now, if there is a reason."""
        if is_read_only(self.path):
            return f"{self.path} is read-only."
        if read_config(self.path) != self.before:
            return f"Another program has just changed {self.path}. Try again."
        return None

    def apply(self) -> None:
        if self.editor.content is not None:
            return write_whole(self.path, self.editor.content)
        self.path.unlink(missing_ok=True)
        with suppress(OSError):  # a folder that holds anything else stays
            for folder in self.path.parents[: self.editor.spare_folders]:
                folder.rmdir()
        return None


class ChangeSet(Struct):
    changes: dict[Path, FileChange] = {}
    notes: list[str] = []

    def editing(self, setup: Setup, place: targets.TargetFile) -> FileChange:
        if place.path not in self.changes:
            opened = editor(setup.harness, place.file, place.path)
            self.changes[place.path] = FileChange(setup, place, opened, opened.content)
        return self.changes[place.path]

    def apply(self, *, dry_run: bool) -> None:
        changes = [change for change in self.changes.values() if change.matters]
        hindrances = [why for change in changes if (why := change.hindrance)]
        if dry_run:
            self.notes += hindrances
        elif hindrances:
            raise UsageError(f"{' '.join(hindrances)} No file was changed.")
        else:
            for change in changes:
                change.apply()


def install(
    harnesses: Sequence[str] = (),
    *,
    scope: str | None = None,
    events: Sequence[str] = (),
    shapes: Sequence[str] = (),
    gate: str | None = None,
    dry_run: bool = False,
) -> ChangeSet:
    registry, plan = Registry(), ChangeSet()
    if gate is not None and (not gate.strip() or events or shapes):
        raise UsageError("--gate needs a command, and takes no --event or --shape.")
    with _one_at_a_time():
        named = [discover(harness, Path.cwd()) for harness in map(registry.find, harnesses)]
        setups = named or _on_path(registry, scope, plan)
        for setup in setups:
            for purpose in _purposes(setup.harness, events, shapes, gate):
                place = targets.place_for(setup, scope, purpose.event)
                _write_line(plan, setup, place, purpose, purpose.event in events)
        plan.apply(dry_run=dry_run)
    for setup in () if dry_run else setups:
        _prepare_project(setup, scope)
        plan.notes += _obstacles(setup)
    return plan


def uninstall(
    harnesses: Sequence[str] = (),
    *,
    scope: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> ChangeSet:
    registry, plan = Registry(), ChangeSet()
    with _one_at_a_time():
        for harness in [registry.find(name) for name in harnesses] or registry.harnesses:
            setup = discover(harness, Path.cwd())
            for each in targets.SCOPES:
                for place in filter(targets.is_marked, targets.places(setup, each)):
                    if each == scope or (scope is None and each != "user"):
                        _take_out(plan, setup, place, force)
                    elif scope is None:
                        name = setup.spell(place.path)
                        plan.notes.append(f"{name} is left alone without --scope user.")
        plan.apply(dry_run=dry_run)
    for change in () if dry_run else plan.changes.values():
        # So that another install tries every shape again.
        shutil.rmtree(Path(project_folder(None, str(change.setup.root)), "tried"), True)
    return plan


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Locks the home and the project themselves, which leaves no file behind in either."""
    checkout = locate(Path.cwd())
    folders = (Path.home(), checkout.main if checkout else Path.cwd())
    with ExitStack() as held:
        for folder in sorted({each.resolve() for each in folders if os.access(each, os.R_OK)}):
            if not held.enter_context(locking(folder, _PATIENCE_SECONDS)):
                raise UsageError(f"Another program keeps {folder} locked. No file was changed.")
        yield


def _take_out(plan: ChangeSet, setup: Setup, place: targets.TargetFile, force: bool) -> None:
    change, name = plan.editing(setup, place), setup.spell(place.path)
    change.editor.remove(force=force)
    kept = change.editor.lines()
    plan.notes += [
        f"The {event} line in {name} was edited, so it is kept. --force removes it."
        for event, _ in kept
    ]
    if decode(change.editor.content or b"").text.count(targets.MARK) > len(kept):
        plan.notes.append(f"{name} keeps a line whose marker was edited. Remove it by hand.")
    plan.notes += _moved_approvals(setup, place.path, force)


def _on_path(registry: Registry, scope: str | None, plan: ChangeSet) -> list[Setup]:
    found = []
    for harness in filter(on_path, registry.harnesses):
        try:
            targets.default_place(setup := discover(harness, Path.cwd()), scope)
            found.append(setup)
        except UsageError as error:
            plan.notes.append(f"Skipped: {error}")
    if not found:
        known = ", ".join(harness.id for harness in registry.harnesses)
        raise UsageError(" ".join(plan.notes) or f"No harness is on PATH. Name one of: {known}.")
    return found


def _purposes(
    harness: Harness, events: Sequence[str], shapes: Sequence[str], gate: str | None
) -> list[Purpose]:
    if gate is not None:
        if harness.config.layout in ("plugin", "scripts"):
            raise UsageError(f"{harness.name} has no turn-end gate. Use canary gate --exit-code.")
        return [Purpose(event, gate=gate) for event in harness.events_in(("turn-end",))[:1]]
    for event in events:
        harness.require_event(event)
    for shape in shapes:
        harness.require_shape(shape)
    core = targets.core_events(harness)
    plain = [Purpose(event) for event in dict.fromkeys([*core, *(() if shapes else events)])]
    return plain + [Purpose(event, shape) for event in events or core for shape in shapes]


def _write_line(
    plan: ChangeSet, setup: Setup, place: targets.TargetFile, purpose: Purpose, asked: bool
) -> None:
    """Adds canary's line, or rewrites it where it stands so that no other hook moves."""
    change = plan.editing(setup, place)
    file, harness = change.editor, setup.harness
    options = targets.line_options(setup, change.place, purpose, asked=asked)
    body = line_body(harness, purpose, options)
    same = (line for line in file.lines() if purpose_of(line[0], line[1].body).slot == purpose.slot)
    if (old := next(same, None)) is None:
        file.add(purpose.event, body, handler(harness, purpose, ""))
    elif old[1].edited or old[1].epoch > EPOCH:
        why = "was edited" if old[1].edited else "is from a newer canary"
        how = "uninstall --force" if old[1].edited else "uninstall"
        plan.notes.append(
            f"The {purpose.event} line {why}, and is left alone. canary {how} removes it."
        )
    elif (old[1].body, old[1].epoch) != (body, EPOCH):
        file.rewrite(old, body)
    if options.portable and not shutil.which("canary"):
        note = "A shared file names canary without a path, and it is not on your PATH."
        if note not in plan.notes:
            plan.notes.append(note)


def _prepare_project(setup: Setup, scope: str | None) -> None:
    file = targets.default_place(setup, scope).file
    if scope == "user":
        marker = Path(project_folder(None, str(setup.root)), "opted-in")
        marker.parents[2].mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(marker, b"")
    elif file.looks_in == "main-checkout":
        # The main checkout's file is read only where the worktree has the folder too.
        (setup.root / file.path).parent.mkdir(parents=True, exist_ok=True)


def _obstacles(before: Setup) -> list[str]:
    """Returns what will keep the new lines from firing, such as an approval."""
    setup = discover(before.harness, before.start)
    found = examine(setup, before.knowledge)
    ours = [d for d in found if any(read_marker(hook.command) for hook in setup.affected_by(d))]
    fatal = {d.reason: d for d in ours if d.verdict == Verdict.NEVER_RAN}
    approval = setup.rules.approval
    return [
        f"{each.detail} {approval.how if approval and 'approv' in code else each.fix or ''}"
        for code, each in fatal.items()
    ]


def _moved_approvals(setup: Setup, path: Path, force: bool) -> list[str]:
    hooks = [hook for hook in setup.hooks if hook.source.path == path]
    gone = [h for h in hooks if (mark := read_marker(h.command)) and (force or not mark.edited)]
    moved = any(
        g.event == h.event and g.path < h.path for g in gone for h in hooks if h not in gone
    )
    note = f"Hooks after canary's have moved, so {setup.harness.name} wants them approved again."
    return [note] if moved and setup.rules.approval else []
