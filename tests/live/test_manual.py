"""Follows each page of the manual as a reader does, and compares what it prints."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from canary.session.launch import launching
from canary.session.plan import Action
from canary.session.steps import step_for
from tests.manual import PAGES, SetUp, commands, fits, steps
from tests.support import ROOT, executable, thorough

pytestmark = pytest.mark.live
FIRST_PAGES = ("README.md", "docs/tutorial.md")


class Reader:
    """Has Claude Code installed, and starts in a clone at ~/canary."""

    def __init__(self, installed, real, monkeypatch, scratch):
        self.installed, self.real, self.monkeypatch = installed, real, monkeypatch
        self.folder, self.scratch, self.status = Path.home() / "canary", scratch, 0
        for name in ("examples", "skills"):
            shutil.copytree(ROOT / name, self.folder / name)
        executable(scratch / "bin/pytest", f'#!/bin/sh\nexec "{sys.executable}" -m pytest "$@"\n')
        self.programs = {}
        self.do_with("claude-code")

    def do_with(self, *names):
        """Puts each harness on PATH, or each HARNESS@VERSION in the reader's own cache."""
        for name in names:
            harness, _, release = name.partition("@")
            if release:
                self.real(harness, release)
                fetched = Path(os.environ["CANARY_CACHE"], "harnesses", harness, release)
                own = Path.home() / ".cache/hook-canary/harnesses" / harness / release
                shutil.copytree(fetched, own, symlinks=True)
            else:
                self.programs[harness] = self.installed(harness)
        self.monkeypatch.delenv("CANARY_CACHE")  # a page may clear the cache

    def do_in(self, example=None):
        """Goes to a new project, which is empty or a copy of an example."""
        self.folder = Path.home() / Path(example or "project").name
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(ROOT / example, self.folder) if example else self.folder.mkdir()
        subprocess.run(["git", "init", "--quiet"], cwd=self.folder, check=True)

    def do_session(self, harness="claude-code"):
        """One turn of the real harness, in which the agent runs a command and writes a file."""
        with launching(self.programs[harness]) as launch:
            launch.start_folder, launch.view.home = self.folder, Path.home()
            actions = (Action("shell"), Action("write", f"{os.urandom(4).hex()}.py", "import os\n"))
            assert launch.turn([step_for(launch, each) for each in actions]).prompt_was_sent

    def set_up(self, step):
        if step.verb in ("save", "append"):
            (path := self.folder / step.words[0]).parent.mkdir(parents=True, exist_ok=True)
            kept = path.read_text() + "\n" if step.verb == "append" else ""
            path.write_text(kept + step.block)
        else:
            getattr(self, f"do_{step.verb}")(*step.words)

    def type(self, text):
        """Like one shell, it keeps the folder and the last exit status."""
        place = self.scratch / "folder"
        script = f"trap 'pwd > \"{place}\"' EXIT\n(exit {self.status})\n{text}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        self.folder, self.status = Path(place.read_text().rstrip("\n")), done.returncode
        return done.stdout.replace(str(Path.home()), "/home/you")


@pytest.mark.parametrize(
    "page",
    [
        thorough(page, unless=page in FIRST_PAGES)
        for page in PAGES
        if any(not command.excuse for command in commands(page))
    ],
)
def test_the_commands_do_what_the_page_shows(
    page, installed, real, sandbox, hook_tools, monkeypatch, tmp_path
):
    reader, wrong = Reader(installed, real, monkeypatch, tmp_path), []
    for step in steps(page):
        if isinstance(step, SetUp):
            reader.set_up(step)
        elif not step.excuse:
            printed = reader.type(step.text)
            # Where output is shown, the status may be a verdict's.
            ended_well = reader.status in (range(4) if step.shown else [0])
            if not (ended_well and (step.shown is None or fits(step.shown, printed))):
                wrong.append(f"{page}:{step.line}: exit {reader.status}\n$ {step.text}\n{printed}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)
