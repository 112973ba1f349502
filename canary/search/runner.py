"""Runs one hook by itself, on one trigger after another, each time from the same clean state."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canary.sandbox.scratch import scratch
from canary.scripts.invocation import invocation_of
from canary.search.samples import Sample
from canary.search.supplying import supplied
from canary.search.triggers import PLAIN, Trigger
from canary.session.plan import Action, PlannedHook
from canary.session.project import Project
from canary.session.surroundings import Surroundings, surroundings
from canary.session.trace import HookRun
from canary.tap.changes import changes

# No file may grow past 100 MB, or a hook that floods its output would fill the disk.
_LAUNCH = 'ulimit -f 204800; exec "$@" < "$0"'


@contextmanager
def running(
    project: Project, hook: PlannedHook, samples: list[Sample], limit: float
) -> Iterator["Runner"]:
    with scratch() as box, surroundings(project, box) as around:
        yield Runner(around, hook, samples, min(limit, hook.timeout))


class Runner:
    def __init__(
        self, around: Surroundings, hook: PlannedHook, samples: list[Sample], limit: float
    ) -> None:
        project, view, box = around.project, around.view, around.view.box
        self._project, self._samples, self._limit, self._box = project, samples, limit, box
        self._around, self._view = around, view
        self._invocation = invocation_of(project.setup, configured := project.hooks[hook.id])
        for path in project.hidden if project.sandbox.kind != "none" else ():
            view.put(view.in_home(path), None)
        own = {name: view.moved(value) for name, value in self._invocation.env.items()}
        if name := configured.source.file.folder_variable:
            own[name] = view.moved(str(configured.source.path.parent))
        self._env = around.env(own) | {"CANARY_STATE": str(box.state)}
        (box.root / "transcript.jsonl").write_bytes(samples[0].transcript)
        self._is_after_the_call, self.runs = configured.role == "after-tool", 0

    def sample_for(self, trigger: Trigger) -> Sample:
        return next(each for each in self._samples if each.fits(trigger.action))

    def run(self, trigger: Trigger, lacking: str | None = None) -> HookRun:
        """`lacking` is a program that is not to be on PATH."""
        view, box, scene, sample = self._view, self._box, trigger.scene, self.sample_for(trigger)
        self.runs += 1
        payload = self._in_this_session(sample.with_action(trigger))
        env = self._env | scene.env | supplied(sample, trigger, payload)
        path = scene.search_path(box.root / "stand-ins", env.get("PATH", os.defpath))
        env["PATH"] = _without(lacking, path, box.root / "programs") if lacking else path
        (sent := box.root / "payload").write_text(view.moved(json.dumps(payload)))
        shutil.rmtree(box.state, ignore_errors=True)
        command = ["/bin/sh", "-c", _LAUNCH, str(sent), *map(view.moved, self._invocation.argv)]
        with view.for_a_while():
            self._project.lay_drafts(view)
            scene.lay_files(view)
            scene.set_up_git(view, self._project.setup.root)
            self._carry_out(trigger.action)
            before, start = view.files(), time.time()
            outcome = view.run(
                command, Path(view.moved(str(self._invocation.cwd))), env, self._limit
            )
            changed = changes(before, view.files())
        attempts = (each for each in self._around.attempts if each.time >= start)
        return HookRun(
            start=start,
            ending="still-running" if outcome.status is None else "exited",
            payload=payload,
            status=outcome.status,
            seconds=time.time() - start,
            stdout=outcome.stdout,
            stderr=outcome.stderr,
            changed=changed,
            **self._around.account(attempts, outcome.stderr[-4000:]),
        )

    def _in_this_session(self, payload: dict[str, object]) -> dict[str, object]:
        """A hook may speak once in a session, and keep that in a place which is not undone."""
        keys = self._project.setup.harness.payload
        for key in payload.keys() & keys["session"]:
            payload[key] = re.sub(r".{4}$", f"{self.runs:04}", str(payload[key]))
        transcript = str(self._box.root / "transcript.jsonl")
        return payload | {key: transcript for key in keys["transcript"] if payload.get(key)}

    def _carry_out(self, action: Action) -> None:
        """Leaves the file as the hook would find it."""
        view, path = self._view, self._view.inside(Path(action.text))
        if action.kind in ("write", "edit") and self._is_after_the_call:
            view.put(path, action.content.encode())
        elif action.kind in ("read", "edit") and not view.read(path):
            view.put(path, (f"{action.old}\n" if action.old else PLAIN).encode())


def _without(program: str, path: str, folder: Path) -> str:
    """Each folder that has the program gives way to one with links to all its other files."""
    folders = []
    for number, real in enumerate(path.split(os.pathsep)):
        if os.path.lexists(os.path.join(real, program)):
            (links := folder / program / str(number)).mkdir(parents=True, exist_ok=True)
            for name in {*os.listdir(real)} - {program, *os.listdir(links)}:
                (links / name).symlink_to(os.path.abspath(os.path.join(real, name)))
            real = str(links)
        folders.append(real)
    return os.pathsep.join(folders)
