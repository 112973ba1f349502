"""One conversation between a real harness and the scripted model."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.config.layouts import Hook, hook_document
from canary.core.runs import Run, all_runs
from canary.hook import standalone
from canary.hook.emit import mint
from canary.hook.folders import short_hash, user_folder
from canary.hook.shapes import render
from canary.model.exchange import Request
from canary.model.server import ScriptedModel, serving
from canary.registry.harness import Role
from canary.sandbox import process
from canary.sandbox.scratch import Sandbox, sandbox
from canary.session.programs import Program
from canary.session.recipe import Recipe, offers, recipe, write_files
from canary.session.script import Script, Step, carries


@dataclass(frozen=True)
class Turn:
    """One prompt and all that followed it."""

    prompt: str
    started: float
    requests: list[Request]  # of the agent's own conversation
    outcome: process.Outcome

    @property
    def prompt_was_sent(self) -> bool:
        return any(carries(request, self.prompt) for request in self.requests)


class Launch:
    def __init__(self, program: Program, box: Sandbox, script: Script, model: ScriptedModel):
        self.program, self.harness = program, program.harness
        self.box, self.script, self.model = box, script, model
        self.start_folder = box.project
        self.options = ["trust"]
        self.turns: list[Turn] = []
        self.steps: list[Step] = []  # the calls that leave a trace, over all turns
        self.session = ""  # for a resume, where no emit hook has recorded it
        self.patience = 0.0  # seconds beyond the deadline, for slow hooks
        self._files_kept = False
        self.hooked: set[str] = set()
        # What a scenario found: whether its situation arose, whose moment came, which runs count.
        self.arose = True
        self.due: dict[Role, bool] = {}
        self.counts: Callable[[Run], bool] = lambda run: True
        self.values = {"url": model.url, "python": sys.executable}
        self._files: dict[str, Any] = {}
        # A sentinel that lies in the project and that no hook prints must never be seen.
        self._decoy = mint()
        (box.project / "unsent.txt").write_text(self._decoy)

    def emit_hook(self, event: str, shape: str, *, named: bool = True) -> Hook:
        """`canary emit` as a hook. Unless `named`, it must find out the harness by itself."""
        script = self.box.root / "emit"
        if not script.exists():
            folders = [
                f"CANARY_{k.upper()}={shlex.quote(user_folder(k))}" for k in ("cache", "config")
            ]
            command = [sys.executable, "-I", "-S", standalone.__file__, "emit"]
            command += ["--state", str(self.box.state)]
            note_folder = f"pwd -P > {shlex.quote(str(self.box.root / 'hook-folder'))}"
            # With no shape, emit prints nothing and still records the session for a resume.
            disarmed = shlex.quote(str(self._disarmed))
            quiet = f'[ -e {disarmed} ] && exec 2>/dev/null && set -- "$@" --shape='
            run = f'{" ".join(folders)} exec {shlex.join(command)} "$@"'
            script.write_text(f"#!/bin/sh\n{note_folder}\n{quiet}\n{run}\n")
            script.chmod(0o755)
        flags = ["--harness", self.harness.id, "--event", event] if named else []
        return Hook(event, shlex.join([str(script), *flags, "--shape", shape]))

    def text_hook(self, event: str, shape: str, text: str) -> Hook:
        """A hook that prints `text` in `shape`, once."""
        script = self.box.root / f"text-{short_hash(text)}"
        name = self.harness.events[event].reply_name or event
        stdout, stderr, status = render(msgspec.to_builtins(self.harness.shapes[shape]), text, name)
        script.with_suffix(".out").write_text(stdout)
        script.with_suffix(".err").write_text(stderr)
        once = 'cat >/dev/null; mkdir "$0.printed" 2>/dev/null || exit 0'
        script.write_text(f'#!/bin/sh\n{once}\ncat "$0.out"; cat "$0.err" >&2; exit {status}\n')
        script.chmod(0o755)
        return Hook(event, shlex.quote(str(script)))

    def printed(self, text: str) -> bool:
        return (self.box.root / f"text-{short_hash(text)}.printed").exists()

    @property
    def _disarmed(self) -> Path:
        return self.box.root / "disarmed"

    def disarm(self) -> None:
        """Keeps the emit hooks from printing until `arm`."""
        self._disarmed.touch()

    def arm(self) -> None:
        self._disarmed.unlink(missing_ok=True)

    def hook_folder(self) -> Path | None:
        """The working folder of the last hook that ran."""
        noted = self.box.root / "hook-folder"
        return Path(noted.read_text().rstrip("\n")) if noted.exists() else None

    def add_hooks(self, hooks: list[Hook], checkout: Path | None = None) -> Path:
        """Puts `hooks` in the harness's config, which is written when the first turn starts."""
        config = self.harness.config
        if config.probe_file is None:
            raise UsageError(f"The harness file of {self.harness.id} has no config.probe_file.")
        base = self.box.home if config.probe_file.scope == "user" else checkout or self.box.project
        path = base / config.probe_file.path
        self.hooked |= {hook.event for hook in hooks}
        self.add_file(path, hook_document(config, hooks))
        return path

    def add_file(self, path: Path, content: Any) -> None:
        """A table is merged with what the launch itself puts in that file."""
        self._files = merge(self._files, {str(path): content})

    def keep_files(self) -> None:
        """Leaves the files as they are from now on, so that they can be edited before a turn."""
        self._files_kept = True

    def offers(self, option: str) -> bool:
        return offers(self.program.launch, option, self.program.version)

    def prepare(self, mode: str, prompt: str) -> Recipe:
        """The command and environment for one start. The first start also writes the files."""
        box = self.box
        folders = {
            "home": box.home,
            "project": box.project,
            "tmp": box.tmp,
            "start_up": self.program.start_up_cache or box.tmp,
            "cwd": self.start_folder,
        }
        values = {name: str(path) for name, path in folders.items()} | self.values
        values |= {
            "prompt": prompt,
            "session": next((r.session for r in self.runs if r.session), self.session),
        }
        made = recipe(self.program.launch, self.program.version, [mode, *self.options], values)
        if not (self.turns or self._files_kept):
            write_files(merge(made.files, self._files))
        return Recipe([str(self.program.path), *made.args], box.env | made.env)

    def turn(self, steps: list[Step], mode: str = "headless", prompt: str | None = None) -> Turn:
        """Starts the harness with one prompt, and waits for it to exit."""
        prompt = self.begin_turn(steps, prompt)
        start, started = self.prepare(mode, prompt), time.time()
        seconds = process.deadline() + self.patience
        outcome = process.run(start.args, self.start_folder, start.env, seconds)
        return self.finish_turn(prompt, started, outcome)

    def begin_turn(self, steps: list[Step], prompt: str | None = None) -> str:
        self.script.steps = steps
        self.script.prompts.append(prompt or f"Run the hook test {os.urandom(4).hex()}.")
        return self.script.prompts[-1]

    def finish_turn(self, prompt: str, started: float, outcome: process.Outcome) -> Turn:
        own = [r for r in self.requests if r.time >= started]
        self.turns.append(Turn(prompt, started, own, outcome))
        return self.turns[-1]

    @property
    def requests(self) -> list[Request]:
        """Titles and summaries are left out: text that only they carry was not delivered."""
        return [request for request in self.model.requests if request.conversation != "side"]

    @property
    def runs(self) -> list[Run]:
        return all_runs(str(self.box.state))

    def failed_control(self) -> tuple[str, str] | None:
        """Why nothing may be concluded from this launch, as a code and a sentence."""
        name = self.harness.name
        if self.model.errors:
            return "control-failed", f"The scripted model {self.model.errors[0]}"
        if any(carries(request, self._decoy) for request in self.model.requests):
            return "control-failed", f"{name} sent a sentinel that no hook printed."
        if not any(turn.prompt_was_sent for turn in self.turns):
            account = self.turns[0].outcome.account
            return "control-failed", f"{name} never sent the prompt to the model. It {account}"
        return None


@contextmanager
def launching(program: Program) -> Iterator[Launch]:
    script = Script(program.harness)
    with sandbox() as box, serving(script.answer) as model:
        box.git("init", "--quiet", "--template=")
        yield Launch(program, box, script, model)
