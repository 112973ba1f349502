"""What the real harness does with a case in fixtures/cases, with no tap and no copy in between.

    tools/isolated python -m tools.case_truth NAME...

A case's hook prints PHRASE, and notes that it ran with `touch "$HOME/fired"`. The scripted model
makes a shell call, and then the case's `call`, if it has one: `write` or `mcp`.
"""

import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from canary.config.reading import parse_document
from canary.registry.lookup import Registry
from canary.session.launch import Launch, launching
from canary.session.plan import Action
from canary.session.programs import resolve, targets
from canary.session.script import carries
from canary.session.steps import step_for
from tests.cases import lay_out, load_cases, repaired

PHRASE = "Run the linter before you finish"


def truth(case: dict[str, Any]) -> dict[str, object]:
    program = resolve(targets([f"{case['harness']}@pinned"], Registry())[0])
    calls = {"mcp": Action("mcp", "notes/save"), "write": Action("write", "new.txt", "Text")}
    actions = [Action("shell"), *([calls[case["call"]]] if "call" in case else [])]
    flags = case.get("flags", [])
    plugins = [folder for flag, folder in pairwise(flags) if flag == "--plugin"]
    with launching(program) as launch:
        os.environ["HOME"] = str(launch.box.home)
        launch.options = launch.options if case.get("trusted", True) else []
        launch.prepare("headless", "")
        shared = {name for name in case["files"] if os.path.exists(os.path.expanduser(name))}
        shared = {name for name in shared if name.startswith("~/")}
        for name in shared:  # the launch needs this file too
            path = launch.box.home / name[2:]
            launch.add_file(path, parse_document(case["files"][name].encode(), path).data)
        files = {name: text for name, text in case["files"].items() if name not in shared}
        launch.start_folder = lay_out(case | {"files": files}, launch.box.project)
        for number, folder in enumerate(plugins):
            _install(launch, launch.start_folder / folder, number)
        steps = [step for action in actions if (step := step_for(launch, action))]
        launch.turn(steps)
        return {
            "fired": (launch.box.home / "fired").exists(),
            "sent": any(carries(request, PHRASE) for request in launch.requests),
            "tool ran": steps[-1].ran,
            "failure": launch.failed_control(),
        }


def _install(launch: Launch, plugin: Path, number: int) -> None:
    launch.use("plugin", {"plugin": str(plugin), "name": f"plugin-{number}"})
    if home := launch.harness.config.copying.plugin_home:
        shutil.copytree(plugin, launch.box.home / home.format(name=f"plugin-{number}"))


if __name__ == "__main__":
    for each in load_cases():
        if each["name"] in sys.argv[1:]:
            for variant in [each, *([repaired(each)] if "repair" in each else [])]:
                print(variant["name"], truth(variant), flush=True)
