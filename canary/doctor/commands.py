"""Commands that cannot launch."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor import executables
from canary.doctor.findings import about, as_advice
from canary.doctor.fixes import write
from canary.doctor.names import near_miss
from canary.doctor.variables import is_supposed, unset_variables
from canary.scripts.invocation import invocation_of
from canary.scripts.programs import ProgramStart, sure_to_start
from canary.scripts.state import script_of


def check(setup: Setup) -> Iterator[Finding]:
    for hook in setup.read_hooks:
        if hook.command:
            found = list(_launching(setup, hook))
            yield from found
            if not any(each.reason == Reason.UNSET_VARIABLE for each in found):
                yield from unset_variables(setup, hook)


def anchored(setup: Setup, hook: ConfiguredHook, path: Path) -> str:
    """Returns a shell word for `path` that holds from any folder and in any clone."""
    running = hook.harness.config.running
    if hook.source.plugin and path.is_relative_to(hook.source.plugin):
        stated = (running.plugin_variables or running.plugin_placeholders).items()
        if name := next((name for name, value in stated if value == "{plugin}"), None):
            return f'"${{{name}}}"/{shlex.quote(str(path.relative_to(hook.source.plugin)))}'
    for name, value in running.variables.items():
        base = {"{root}": setup.root, "{start}": setup.start}.get(value)
        if base and path.is_relative_to(base):
            variable = f"${name}" if name in running.substitutes else f'"${name}"'
            return f"{variable}/{shlex.quote(str(path.relative_to(base)))}"
    if setup.checkout and path.is_relative_to(setup.root):
        rest = shlex.quote(str(path.relative_to(setup.root)))
        return f'"$(git rev-parse --show-toplevel)"/{rest}'
    return shlex.quote(str(path))


def rewritten(hook: ConfiguredHook, old: str, new: str) -> str:
    command = hook.command or ""
    if old not in command and len(command.split()) == 1:
        old = command
    if old not in command or hook.harness.config.running.arguments_key in hook.handler:
        return f"Name it as:\n  {new}"
    return write(hook.source, (*hook.path, str(hook.command_key)), command.replace(old, new, 1))


def _launching(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    script, state = script_of(setup, hook)
    catches = any(command.then == "||" for command in script.commands)
    for call in sure_to_start(script, state):
        if finding := _fault(setup, hook, call):
            # `notify-send hi || true` is how people say that a program may be absent.
            if not (finding.reason == Reason.MISSING_PROGRAM and (call.optional or catches)):
                yield as_advice(finding) if call.optional else finding
            if not finding.advice:
                return


def _fault(setup: Setup, hook: ConfiguredHook, call: ProgramStart) -> Finding | None:
    word, state = call.words[0], call.state
    if unset := state.unset(word):
        return _unset(setup, hook, call, unset[0])
    if not (text := state.text(word)):
        return None
    loose = [p for p in word.parts if p.kind in ("variable", "output") and not p.quoted]
    if "/" not in text and not call.interpreter:
        if loose or state.which(text):
            return None
        if not os.path.isfile(state.folder / text):
            fix = _program_fix(hook, call, text)
            return about(setup, hook, Reason.MISSING_PROGRAM, f"{text} is not on PATH.", fix)
        detail = f"{text} is not on PATH, and the shell does not look in the current folder."
        right = anchored(setup, hook, state.folder / text)
        return about(setup, hook, Reason.MISSING_PROGRAM, detail, rewritten(hook, word.raw, right))
    path = Path(os.path.normpath(state.folder / text))
    splits = any(re.search(r"\s", state.value_of(part) or "") for part in loose)
    if splits and not os.path.exists(path):
        return None  # the variable holds a program and its arguments
    quoted = rewritten(hook, word.raw, '"' + word.raw.replace('"', "") + '"')
    if splits and invocation_of(setup, hook).shell not in ("zsh", "fish"):
        detail = f"The shell splits {text} at the space."
        return about(setup, hook, Reason.UNQUOTED_PATH, detail, quoted)
    if not os.path.exists(path):
        return _absent(setup, hook, call, text, path)
    if not call.interpreter and (fault := executables.fault(path, setup.spell(path), state)):
        return about(setup, hook, *fault)
    if any(part.text != "HOME" for part in loose):
        detail = "This breaks in a folder with a space in its name."
        return about(setup, hook, Reason.UNQUOTED_PATH, detail, quoted, advice=True)
    if written := _written_in_bare(hook, word.raw):
        detail = "This breaks for anyone whose plugin folder has a space in its name."
        fix = rewritten(hook, written, f'"{written}"')
        return about(setup, hook, Reason.UNQUOTED_PATH, detail, fix, advice=True)
    return None


def _written_in_bare(hook: ConfiguredHook, word: str) -> str | None:
    """Returns the configured word, if the harness put the plugin's folder in it unquoted."""
    folder = str(hook.source.plugin)
    if hook.arguments is not None or not word.startswith(folder) or re.search("[\"']", word):
        return None
    rest = re.escape(word[len(folder) :]).replace("/", r"(?:/|\$\{[/\w]+\})")
    found = re.search(rf"(?<!\S)\$\{{\w+\}}{rest}", hook.command or "")
    return found[0] if found else None


def _program_fix(hook: ConfiguredHook, call: ProgramStart, name: str) -> str:
    if call.state.which(f"{name}3"):
        return rewritten(hook, call.words[0].raw, f"{name}3")
    return f"Install {name}, or give its full path."


def _absent(
    setup: Setup, hook: ConfiguredHook, call: ProgramStart, text: str, path: Path
) -> Finding | None:
    word, state = call.words[0], call.state
    for count in range(2, min(len(call.words), 8) + 1):
        joined = " ".join(state.text(each) or "\0" for each in call.words[:count])
        if os.path.exists(whole := state.folder / joined):
            old = " ".join(each.raw for each in call.words[:count])
            old = old if old in (hook.command or "") else _written_path(hook) or old
            fix = rewritten(hook, old, anchored(setup, hook, Path(os.path.normpath(whole))))
            detail = f"The shell splits {joined} at the space."
            return about(setup, hook, Reason.UNQUOTED_PATH, detail, fix)
    if text.startswith(("~/", "$", "'")):
        meant = re.sub(r"\$\{?(\w+)\}?", lambda m: state.variables.get(m[1]) or "", text)
        if os.path.exists(meant := os.path.expanduser(meant.replace("'", ""))):
            fix = rewritten(hook, word.raw, anchored(setup, hook, Path(meant)))
            detail = f"These quotes make the shell look for {text} itself."
            return about(setup, hook, Reason.UNQUOTED_PATH, detail, fix)
    if os.path.basename(call.interpreter or "") == "node" and any(
        os.path.exists(f"{path}{s}") for s in (".js", ".cjs")
    ):
        return None
    bare = hook.command or ""
    if text == str(hook.source.path.parent / bare) != bare:
        detail = f"A command that is only a path starts from {hook.source.path.parent}."
        found = _elsewhere(setup, hook, bare)
        if right := anchored(setup, hook, found) if found else state.which(bare):
            return about(setup, hook, Reason.RELATIVE_PATH, detail, rewritten(hook, bare, right))
    if elsewhere := _elsewhere(setup, hook, text):
        fix = rewritten(hook, word.raw, anchored(setup, hook, elsewhere))
        if not os.path.isabs(text):
            detail = f"{text} is looked for from {state.folder}, and is in {elsewhere.parent}."
            return about(setup, hook, Reason.RELATIVE_PATH, detail, fix)
        detail = f"There is no {path}, but there is {elsewhere}."
        return about(setup, hook, Reason.MISSING_SCRIPT, detail, fix)
    siblings = os.listdir(path.parent) if os.access(f"{path.parent}/.", os.R_OK) else []
    right = near_miss(path.name, siblings)
    fix = rewritten(hook, path.name, right) if right else "Create it, or correct the path."
    return about(setup, hook, Reason.MISSING_SCRIPT, f"There is no {path}.", fix)


def _written_path(hook: ConfiguredHook) -> str | None:
    found = re.search(r"\$\{\w+\}\S*", hook.command or "")
    return found[0] if found else None


def _elsewhere(setup: Setup, hook: ConfiguredHook, text: str) -> Path | None:
    """Returns the file that was probably meant."""
    rest = text.removeprefix(f"{setup.start}/")
    bases = [hook.source.base, hook.source.path.parent, setup.root, setup.start]
    rests = [rest]
    if os.path.isabs(rest):  # from another machine, or after an empty variable
        steps = Path(rest).parts[1:]
        rests = ["/".join(steps[index:]) for index in range(len(steps))]
    paths = (Path(os.path.normpath(base / each)) for each in rests for base in bases)
    return next((path for path in paths if os.path.isfile(path)), None)


def _unset(setup: Setup, hook: ConfiguredHook, call: ProgramStart, name: str) -> Finding | None:
    word, harness = call.words[0], hook.harness
    if "env" in setup.rules.keys.ignored and name in _own_variables(hook):
        detail = f'{harness.name} ignores a hook\'s "env", so ${name} is empty.'
        fix = f"Start the command with: export {name}=...;"
        return about(
            setup, hook, Reason.UNSET_VARIABLE, detail, fix, advice=call.interpreter == "cd"
        )
    if not is_supposed(setup, name):
        if not harness.config.running.variables and not harness.config.running.plugin_variables:
            return None
        detail = f"${name} is not set here, and {harness.name} is not known to set it."
        fix = f"Export {name} before {harness.name} starts."
        return about(setup, hook, Reason.UNSET_VARIABLE, detail, fix, advice=True)
    rest = word.expand(lambda part: call.state.value_of(part) or "") or ""
    only = " outside a plugin" if name in harness.config.running.plugin_variables else ""
    detail = f"{harness.name} does not set ${name}{only}."
    if call.interpreter == "cd" and not rest:
        right = anchored(setup, hook, setup.root).removesuffix("/.")
        fix = rewritten(hook, word.raw, right)
        return about(setup, hook, Reason.UNSET_VARIABLE, detail, fix, advice=True)
    if rest and os.path.exists(call.state.folder / rest):
        return None
    meant = _elsewhere(setup, hook, rest) or setup.root / rest.lstrip("/")
    fix = rewritten(hook, word.raw, anchored(setup, hook, meant))
    return about(setup, hook, Reason.UNSET_VARIABLE, detail, fix)


def _own_variables(hook: ConfiguredHook) -> list[str]:
    stated = hook.handler.get("env")
    return list(stated) if isinstance(stated, dict) else []
