"""How the search runs a hook that is a function in a module, outside its harness."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from canary.config.manifests import plugin_name
from canary.config.mods import ModSource, registration_of
from canary.config.modules import ModuleSource
from canary.config.plugin_data import plugin_options
from canary.config.setup import ConfiguredHook
from canary.registry.kinds import load_kinds
from canary.sandbox.view import View
from canary.scripts.invocation import Invocation
from canary.session.module_taps import filled_in, mod_recorder
from canary.session.project import Project

NEEDS_NODE = "canary did not search for what makes a module speak: that needs Node 22.15 on PATH."
_WATCHED = {"CANARY_MODULE": "1"}  # tells the preloaded code that this process is the hook


def can_run_alone(hook: ConfiguredHook) -> bool:
    rule = load_kinds(hook.harness.id).modules
    needs_node = isinstance(hook.source, ModuleSource) and not (rule and rule.as_a_runtime)
    return not needs_node or _node() is not None


def module_invocation(project: Project, hook: ConfiguredHook, view: View) -> Invocation:
    """It writes the program into the view's own folder."""
    setup, source = project.setup, hook.source
    (folder := view.box.root / f"module{setup.hooks.index(hook)}").mkdir(exist_ok=True)
    kinds, runner = load_kinds(setup.harness.id), folder / "runner.mjs"
    if isinstance(source, ModSource) and kinds.mods and (found := registration_of(hook)):
        stated = {
            "entry": view.moved(str(source.entry)),
            "path": view.moved(str(source.path)),
            "file": source.path.name,
            "line": hook.line,
            "column": found.call.start_point[1],
            "event": hook.event,
            "name": plugin_name(setup, source.base),
            "root": view.moved(str(source.base)),
            "options": plugin_options(setup, source),
        }
        (folder / "recorder.mjs").write_bytes(mod_recorder(setup))
        runner.write_bytes(filled_in(setup, kinds.mods.runner, stated))
        return Invocation((str(_node()), str(runner)), _WATCHED, setup.start)
    assert kinds.modules and project.program and isinstance(source, ModuleSource)
    stated = {"module": view.moved(str(source.path)), "options": source.options}
    stated |= {"alone": hook.event, "named": [hook.event], "events": list(setup.harness.events)}
    stated["program"] = str(project.program.path)
    runner.write_bytes(filled_in(setup, kinds.modules.recorder, stated))
    env = kinds.modules.as_a_runtime
    runtime = project.program.path if env else _node()
    return Invocation((str(runtime), str(runner)), _WATCHED | env, setup.start)


@cache
def _node() -> Path | None:
    """One that can load TypeScript."""
    test = "process.exit(require('module').registerHooks ? 0 : 1)"
    if not (node := shutil.which("node")):
        return None
    ran = subprocess.run([node, "-e", test], capture_output=True, check=False)
    return None if ran.returncode else Path(node)
