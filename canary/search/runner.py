"""Runs one hook by itself, on one trigger after another, each time from the same clean state."""

import fnmatch
import glob
import json
import marshal
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from canary.base.cores import usable_cores
from canary.base.errors import Unavailable
from canary.core.reasons import Reason
from canary.sandbox.scratch import scratch
from canary.scripts.files import own_scripts
from canary.scripts.invocation import Invocation
from canary.search.modules import module_invocation
from canary.search.samples import Sample, sample_for
from canary.search.supplying import supplied
from canary.search.triggers import PLAIN, SESSION, Trigger
from canary.session.loading_plugins import invocation_inside
from canary.session.plan import Action, PlannedHook
from canary.session.project import Project
from canary.session.surroundings import Surroundings, surroundings
from canary.session.trace import HookRun
from canary.tap import replaying
from canary.tap.changes import Files, changes
from canary.watching.notes import Watched
from canary.watching.watcher import Watcher

TRANSCRIPT = "/the/transcript"  # what the notes call it
# No file may grow past 100 MB, or a hook that floods its output would fill the disk.
_LAUNCH = 'ulimit -f 204800; "$@" < "$0"; status=$?; times > "$0.times"; exit $status'


class Sampled(NamedTuple):
    hook: PlannedHook
    samples: Sequence[Sample]


@contextmanager
def running(
    project: Project, own: Sampled, limit: float, helpers: Sequence[Sampled] = ()
) -> Iterator["Runner"]:
    with scratch() as box, surroundings(project, box) as around:
        yield Runner(around, own, limit, helpers)


class Runner:
    """`helpers` are the other hooks that run on a trigger's earlier steps."""

    def __init__(
        self, around: Surroundings, own: Sampled, limit: float, helpers: Sequence[Sampled] = ()
    ) -> None:
        project, view = around.project, around.view
        self._project, self._own, self._limit, self._box = project, own, limit, view.box
        self._around, self._view, self._helpers = around, view, helpers
        for path in project.hidden if project.sandbox.kind != "none" else ():
            view.put(view.in_home(path), None)
        self._sessions = 0
        self.processor_seconds = 0.0  # unlike the clock's, these do not grow on a busy machine

    def run(self, trigger: Trigger) -> HookRun:
        with self._after_its_earlier_steps(trigger):
            return self._run(self._own, trigger)[0]

    def run_all(self, triggers: Sequence[Trigger]) -> list[HookRun]:
        """For many actions with no scene. Nothing is undone between them, which saves the time."""
        view, invocation = self._view, self._invocation(self._own)
        payloads = (
            self._payload(sample_for(self._own.samples, t), t, anew=not n)[0]
            for n, t in enumerate(triggers)
        )
        orders = {
            "command": list(invocation.argv),
            "payloads": [view.moved(json.dumps(each)).encode() for each in payloads],
            "limit": self._limit,
            "at_once": usable_cores(),
        }
        (file := self._box.root / "orders").write_bytes(marshal.dumps(orders))
        command = [sys.executable, "-I", "-S", replaying.__file__, str(file)]
        folder, seconds = Path(view.moved(str(invocation.cwd))), self._limit * (len(triggers) + 1)
        outcome = view.run(command, folder, self._env(self._own), seconds)
        if outcome.status != 0:
            raise Unavailable(Reason.LAUNCH_FAILED, f"The replay {outcome.account}")
        return [
            HookRun(
                0,
                status=status,
                stdout=out.decode(errors="replace"),
                stderr=err.decode(errors="replace"),
            )
            for status, out, err in marshal.loads(Path(f"{file}.done").read_bytes())
        ]

    def watch(self, trigger: Trigger) -> tuple[HookRun, Watched]:
        for _ in range(3):
            with self._after_its_earlier_steps(trigger, self._watcher):
                run, watched = self._run(self._own, trigger, self._watcher)
            if not self._watcher.learned_more:
                break
        return self.run(trigger) if self._watcher.took_stderr else run, watched

    @cached_property
    def _watcher(self) -> Watcher:
        setup, hook = self._project.setup, self._project.hooks[self._own.hook.id]
        code = own_scripts(setup, hook)
        roots = [setup.root, *filter(None, [hook.source.plugin]), *(path.parent for path in code)]
        return Watcher(self._view, roots, code, self._invocation(self._own).command_line, hook)

    @contextmanager
    def _after_its_earlier_steps(
        self, trigger: Trigger, watcher: Watcher | None = None
    ) -> Iterator[None]:
        view, hooks = self._view, self._project.hooks
        self._sessions += 1
        shutil.rmtree(self._box.state, ignore_errors=True)
        with view.for_a_while():
            self._project.lay_drafts(view)
            trigger.scene.lay_files(view)
            trigger.scene.set_up_git(view, self._project.setup.root)
            everyone = sorted(
                (*self._helpers, self._own), key=lambda h: hooks[h.hook.id].role == "after-tool"
            )
            for step in trigger.earlier():
                for each in (h for h in everyone if any(s.fits(step.action) for s in h.samples)):
                    self._run(each, step, watcher)
                self._carry_out(step.action, is_done=True)
            yield

    def _run(
        self,
        sampled: Sampled,
        trigger: Trigger,
        watcher: Watcher | None = None,
    ) -> tuple[HookRun, Watched]:
        view, box, invocation = self._view, self._box, self._invocation(sampled)
        sample = sample_for(sampled.samples, trigger)
        payload, swaps = self._payload(sample, trigger)
        env = self._env(sampled) | trigger.scene.env | supplied(sample, trigger, payload)
        env["PATH"] = trigger.scene.search_path(box.root / "stand-ins", env.get("PATH", os.defpath))
        text = view.moved(json.dumps(payload, separators=(",", ":"), ensure_ascii=False))
        (sent := box.root / "payload").write_bytes(text.encode(errors="replace"))
        argv = list(invocation.argv)
        command = [
            "/bin/sh",
            "-c",
            _LAUNCH,
            str(sent),
            *(watcher.command(argv) if watcher else argv),
        ]
        is_done = self._project.hooks[sampled.hook.id].role == "after-tool"
        self._carry_out(trigger.action, is_done=is_done)
        folder, before, start = Path(view.moved(str(invocation.cwd))), view.files(), time.time()
        outcome = view.run(command, folder, watcher.env(env) if watcher else env, self._limit)
        seconds, changed = time.time() - start, changes(before, view.files())
        self.processor_seconds += _processor_seconds(sent.with_suffix(".times"))
        attempts = (each for each in self._around.attempts if each.time >= start)
        run = HookRun(
            start=start,
            ending="still-running" if outcome.status is None else "exited",
            payload=payload,
            status=outcome.status,
            seconds=seconds,
            stdout=outcome.stdout,
            stderr=outcome.stderr,
            **self._around.account(attempts, outcome.stderr[-4000:]),
        )
        for old, new in swaps.items() if changed else ():
            changed = tuple(each.replace(old, new) for each in changed or ())
        env["PWD"] = str(invocation.cwd)
        watched = watcher.read(env, text, swaps, _is_among(before)) if watcher else None
        return structs.replace(run, changed=changed), watched or Watched()

    def _invocation(self, sampled: Sampled) -> Invocation:
        if (hook := self._project.hooks[sampled.hook.id]).command is None:
            return module_invocation(self._project, hook, self._view)
        return invocation_inside(self._project.setup, hook, self._view)

    def _env(self, sampled: Sampled) -> dict[str, str]:
        view, source = self._view, self._project.hooks[sampled.hook.id].source
        own = dict(self._invocation(sampled).env)
        if name := source.file.folder_variable:
            own[name] = view.moved(str(source.path.parent))
        return self._around.env(own) | {"CANARY_STATE": str(self._box.state)}

    def _payload(
        self, sample: Sample, trigger: Trigger, *, anew: bool = True
    ) -> tuple[dict[str, object], dict[str, str]]:
        """With what to put in the place of the texts that differ from run to run.

        A hook may speak once in a session, and keep that in a place which is not undone.
        """
        setup, action = self._project.setup, trigger.action
        if action.spelled:
            trigger = replace(
                trigger, action=structs.replace(action, text=action.path_from(setup.root))
            )
        payload, keys = sample.with_action(trigger), setup.harness.payload
        transcript = self._box.root / "transcript.jsonl"
        if anew:
            transcript.write_bytes(sample.transcript_of(trigger))
        swaps = {str(transcript): TRANSCRIPT}
        for key in payload.keys() & keys["session"]:
            payload[key] = f"{SESSION[:-4]}{self._sessions:04}"
            swaps[payload[key]] = SESSION
        return payload | {k: str(transcript) for k in keys["transcript"] if payload.get(k)}, swaps

    def _carry_out(self, action: Action, *, is_done: bool) -> None:
        """Leaves the file as the hook would find it."""
        view, path = self._view, self._view.inside(Path(action.text))
        if action.kind in ("write", "edit") and is_done:
            view.put(path, action.content.encode())
        elif action.kind in ("read", "edit") and not view.read(path):
            view.put(path, (f"{action.old}\n" if action.old else PLAIN).encode())


def _is_among(files: Files) -> Callable[[str], bool]:
    """Whether a path, or one that fits a glob, was there when the run began."""
    laid = {str(each) for name in files or () for each in (name, *Path(name).parents)}

    def existed(path: str) -> bool:
        if "*" not in path:
            return path in laid or path == TRANSCRIPT or os.path.exists(path)
        if fnmatch.filter(laid, path.replace("/**/", "/*")):
            return True
        # A walk through a whole project would take too long.
        return os.path.isdir(path.partition("*")[0]) if "**" in path else any(glob.iglob(path))

    return existed


def _processor_seconds(file: Path) -> float:
    times = re.findall(r"(\d+)m([\d.]+)s", file.read_text()) if file.exists() else []
    file.unlink(missing_ok=True)
    return sum(60 * int(minutes) + float(seconds) for minutes, seconds in times)
