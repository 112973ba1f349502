"""One conversation between a real harness and the scripted model."""

import itertools
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from canary.base.errors import UsageError
from canary.base.templates import fill, merge
from canary.base.versions import within
from canary.config.layouts import Hook, hook_files
from canary.core.jsondata import strings
from canary.core.runs import Run, all_runs
from canary.hook.emit import mint
from canary.model.exchange import Request
from canary.model.server import ScriptedModel, serving
from canary.registry.launching import Option
from canary.registry.lookup import Registry
from canary.sandbox import process
from canary.sandbox.scratch import Scratch, scratch
from canary.sandbox.view import View
from canary.session.programs import Program
from canary.session.recipe import filled, recipe, write_files
from canary.session.script import Script, Step, carries
from canary.session.trace import Turn

PERMISSION_MODE = "permission-mode"


class Launch:
    def __init__(self, program: Program, box: Scratch, script: Script, model: ScriptedModel):
        self.program, self.harness = program, program.harness
        self.box, self.script, self.model = box, script, model
        self.start_folder = self.top_folder = self.hooks_folder = box.project
        self.view = View(box)
        self.inherited: dict[str, str] = {}  # variables for the harness to hand on to hooks
        self.proxy: dict[str, str] = {}  # its variables, in the place of the one that refuses
        self.path = program.search_path(box.env.get("PATH", ""))
        self.marks_folder: Path | None = None  # if calls are to leave their marks elsewhere
        self.named_files: set[Path] = set()  # by the calls so far
        self.own_files: list[str] = []  # what canary put in the project for a call to work on
        self.options = program.option("trust")
        self.values = {"url": model.url, "python": sys.executable}
        self.turns: list[Turn] = []
        self.numbers = itertools.count(1)  # for the marks that calls leave
        self.patience = 0.0  # seconds beyond the deadline, for slow hooks
        self.mode_flags: list[str] = []
        self.hooked: set[str] = set()
        self.asks = False  # no call is approved beforehand
        self.asked_permission = False
        self.keys_due: dict[Path, str] = {}  # for the person to press once that mark is there
        self._session = ""
        self._files: dict[str, Any] = {}
        self._files_kept = False
        # A sentinel that lies in the project and that no hook prints must never be seen.
        self._decoy = mint()
        (box.project / "unsent.txt").write_text(self._decoy)

    def offers(self, option: str) -> bool:
        return bool(self.program.option(option))

    def conflicts_with(self, option: str) -> bool:
        """Whether the permission mode is set by the same flag, which may be given only once."""
        flags = {arg for part in self.program.option(option) for arg in part.args[:1]}
        return any(arg in flags for arg in self.mode_flags)

    def use_permission_mode(self, mode: str) -> None:
        self.use(PERMISSION_MODE, {"mode": mode})
        self.mode_flags = [
            arg for part in self.program.option(PERMISSION_MODE) for arg in part.args
        ]

    def use(
        self, option: str, values: dict[str, Any] | None = None, names: dict[str, str] | None = None
    ) -> None:
        """Adds a launch option, if the harness has it, with `values` and `names` of its own."""
        for part in self.program.option(option):
            if (own := filled(part, values or {}, names)) not in self.options:
                self.options.append(own)

    def add_hooks(self, hooks: list[Hook]) -> Path:
        """Puts `hooks` in the harness's config, which is written when the first turn starts."""
        config = self.harness.config
        if config.probe_file is None:
            raise UsageError(f"The harness file of {self.harness.id} has no config.probe_file.")
        base = self.box.home if config.probe_file.scope == "user" else self.hooks_folder
        older = config.probe_paths_before.items()
        paths = (path for before, path in older if within(self.program.version, None, before))
        path = base / next(paths, config.probe_file.path)
        self.hooked |= {hook.event for hook in hooks}
        for each, content in hook_files(config, path, hooks).items():
            self.add_file(each, content)
        return path

    def add_file(self, path: Path, content: Any) -> None:
        """A table is merged with what the launch itself puts in that file."""
        self._files = merge(self._files, {str(path): content})

    def keep_files(self) -> None:
        """Leaves the files as they are from now on, so that they can be edited before a turn."""
        self._files_kept = True

    def as_called(self, step: Step) -> str:
        """The shell command as the harness gets it. Its [tools] entry may add to it."""
        arguments = strings(self.harness.tools["shell"].arguments)
        return str(fill(next(text for _, text in arguments if "{command}" in text), step.values))

    def find_session(self, payloads: Iterable[dict[str, Any]] = ()) -> None:
        """For a resume: the id from a hook's record or payload, or else from the transcript."""
        from canary.transcripts.find import stored_transcripts
        from canary.transcripts.transcript import Transcript

        keys = self.harness.payload["session"]
        stated = [run.session for run in self.runs] + [p.get(k) for p in payloads for k in keys]
        self._session = str(next(filter(None, stated), ""))
        home = self.view.stored(self.view.home)
        for path in () if self._session else stored_transcripts(self.harness, home):
            with Transcript(path, Registry(), self.harness) as transcript:
                self._session = transcript.session or ""

    def recipe(self, mode: str, prompt: str = "") -> Option:
        box, program = self.box, self.program
        folders = {"home": self.view.home, "project": box.project, "tmp": box.tmp}
        folders |= {"start_up": program.start_up_cache or box.tmp, "cwd": self.start_folder}
        is_inside = self.start_folder.is_relative_to(self.top_folder)
        folders["top"] = self.top_folder if is_inside else self.start_folder
        values = {name: str(path) for name, path in folders.items()} | self.values
        values |= {"prompt": prompt, "session": self._session, "path": self.path}
        made = recipe(
            [program.launch, *program.option("always"), *program.option(mode), *self.options],
            values,
        )
        home = dict.fromkeys(("HOME", "USERPROFILE"), str(self.view.home))
        env = self.inherited | box.env | self.proxy | {"PATH": self.path} | home | made.env
        return Option([str(program.path), *made.args], env, made.files)

    def prepare(self, mode: str, prompt: str) -> Option:
        """The command and environment for one start. The first start also writes the files."""
        start = self.recipe(mode, prompt)
        if not (self.turns or self._files_kept):
            write_files(merge(start.files, self._files), self.view)
        return start

    def turn(
        self, steps: list[Step], mode: str = "headless", prompt: str | None = None, lead: str = ""
    ) -> Turn:
        """Starts the harness with one prompt, after `lead`, and waits for it to exit."""
        if mode == "resume" and not self._session:
            self.find_session()
        prompt = self.begin_turn(steps, prompt)
        start, started = self.prepare(mode, lead + prompt), time.time()
        seconds = process.deadline() + self.patience
        self.view.services[self.model.server_address[1]] = self.model.process_request
        if lingers := self.program.launch.lingers:
            start.args[:0] = [
                "/bin/sh",
                "-c",
                f'"$@"; status=$?; sleep {lingers}; exit $status',
                "sh",
            ]
        outcome = self.view.run(
            start.args, self.start_folder, start.env, seconds, self.script.is_over
        )
        return self.finish_turn(prompt, started, outcome)

    def begin_turn(self, steps: list[Step], prompt: str | None = None) -> str:
        self.script.begin_turn(steps, prompt or f"Run the hook test {os.urandom(4).hex()}.")
        return self.script.prompts[-1]

    def finish_turn(self, prompt: str, started: float, outcome: process.Outcome) -> Turn:
        sent = any(carries(r, prompt) for r in self.requests if r.time >= started)
        self.turns.append(Turn(prompt, started, sent, outcome, time.time()))
        return self.turns[-1]

    @property
    def requests(self) -> list[Request]:
        """Titles and summaries are left out: text that only they carry was not delivered."""
        return [each for each in self.model.requests if each.conversation in ("main", "subagent")]

    @property
    def runs(self) -> list[Run]:
        """What `canary emit` recorded."""
        return all_runs(str(self.box.state))

    def failed_control(self) -> str | None:
        """Why nothing may be concluded from this launch."""
        name = self.harness.name
        if self.model.errors:
            return f"The scripted model {self.model.errors[0]}"
        if any(carries(request, self._decoy) for request in self.model.requests):
            return f"{name} sent a sentinel that no hook printed."
        if not any(turn.prompt_was_sent for turn in self.turns):
            return f"{name} never sent the prompt to the model. It {self.turns[0].outcome.account}"
        return None


@contextmanager
def launching(program: Program) -> Iterator[Launch]:
    script = Script(program.harness)
    with scratch() as box, serving(script.answer) as model:
        box.git("init", "--quiet", "--template=")
        yield Launch(program, box, script, model)
