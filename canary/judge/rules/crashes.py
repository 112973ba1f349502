"""A hook that broke: what the error was, and what it does to the session."""

import json
import os
import re

from canary.config.matchers import TOOL_ROLES
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.answers import read_run
from canary.judge.observation import Observation
from canary.outputs.crashes import NOT_LAUNCHED, Crash, crash_in
from canary.scenarios.scenario import CaughtError
from canary.session.trace import HookRun

_LONGEST = 300  # characters of an error
_OPENINGS = {
    Reason.SYNTAX_ERROR: "It has a syntax error",
    Reason.MISSING_SCRIPT: "Its script cannot be found",
    Reason.CANNOT_LAUNCH: "A command could not be launched",
    Reason.NO_NETWORK: "It needs the network, and could not reach it",
    Reason.CRASHED: "It crashed",
}
_FIXES = {
    Reason.SYNTAX_ERROR: "Mend the syntax. If it is written for bash, put it in a script with "
    "#!/bin/bash, and name that script as the command.",
    Reason.MISSING_SCRIPT: "Correct the path, or restore the file.",
    Reason.CANNOT_LAUNCH: "Install it or correct its path. Hooks get the PATH that the harness "
    "started with.",
    Reason.NO_NETWORK: "Try it again with a network.",
    Reason.CRASHED: "Mend the error. To see what the hook was sent: canary verify --show",
}
_EFFECTS = {
    "tool-stopped": "{name} takes that for a refusal, and denies every call on which it happens.",
    "prompt-stopped": "{name} takes that for a refusal, and drops the prompt.",
    "turn-continued": "{name} takes that for a refusal, and sends the agent back.",
    "turn-ended": "{name} then ends the turn, and makes no request at all.",
}

_FATAL = 128


def crashed(seen: Observation) -> Finding | None:
    """If doctor knows why the command cannot start, that names the cause best."""
    command_fault = seen.context.fault("command")
    crashes = (_crash(seen, run) for run in seen.runs if run.ending == "exited")
    run, crash = next(filter(None, crashes), (None, None))
    if not (run and crash):
        return None
    behind = "The command behind canary failed. " if run.wrapped else ""
    words = crash.words.replace(seen.trace.scratch, "")[:_LONGEST]
    effect = _to_the_session(seen, run)
    if command_fault and crash.reason.verdict == Verdict.NEVER_RAN:
        detail = f"{behind}{command_fault.detail}\n  {words}\n{effect}"
        return found(command_fault.reason, detail.strip(), fix=command_fault.fix)
    detail = f"{behind}{_OPENINGS[crash.reason]}:\n  {words}\n{effect}"
    fix = _FIXES[crash.reason]
    if crash.reason == Reason.SYNTAX_ERROR and "sh: " not in words:
        fix = "Mend the syntax."
    return found(crash.reason, detail.strip(), fix=fix)


def caught_its_own_error(seen: Observation) -> Finding | None:
    """The search saw the error. In the harness, the hook's only words are that error, or none."""
    printed = (each for each in seen.context.errors if each.is_printed and _says_only(seen, each))
    hidden = seen.scenario and seen.scenario.error
    is_silent = not (seen.messages or seen.refuses) and seen.endings == {"exited"}
    if not (
        error := next(printed, hidden if hidden and is_silent and not hidden.is_printed else None)
    ):
        return None
    what = "prints it in the place of an answer" if error.is_printed else "hides it"
    place = f"{os.path.basename(error.file)}:{error.line}"
    detail = (
        f"It meets an error at {place}, and {what}:\n  {error.name}: {error.message[:_LONGEST]}"
    )
    return found(Reason.CRASHED, detail, fix=_FIXES[Reason.CRASHED])


def _says_only(seen: Observation, error: CaughtError) -> bool:
    """A path in the message may differ from run to run."""
    words = max(re.split(r"\S*/\S*|[\n\"]", error.message), key=len)
    texts = seen.messages or [run.stdout + run.stderr for run in seen.runs]
    return len(words) > 5 and any(words in text for text in texts)


def stumble(seen: Observation) -> str | None:
    """An error in a run that still gave its answer."""
    crashes = (_error(seen, run, chosen=True) for run in seen.runs if run.ending == "exited")
    return next((crash.words[:_LONGEST] for crash in crashes if crash), None)


def _crash(seen: Observation, run: HookRun) -> tuple[HookRun, Crash] | None:
    own, hook = run.wrapped or run, seen.hook
    status, complaint = own.status or 0, own.stderr.strip()
    if status in NOT_LAUNCHED and not own.stdout.strip():
        return run, Crash(Reason.CANNOT_LAUNCH, complaint or f"exit status {status}")
    spoken = read_run(seen.trace.harness, hook, own)
    if status == 0 and own.stdout.strip() and (spoken.messages or spoken.refuses):
        return None  # whatever went wrong on the way, it answered
    # A check behind `gate` fails on purpose, with any status.
    if crash := _error(seen, own, chosen=status in (0, 2) or own is not run):
        return run, crash
    # No check reports by such a status. git ends with it on an error, and so does a signal.
    if own is run and (status or 0) >= _FATAL and hook.dies_on_errors and complaint:
        return run, Crash(Reason.CRASHED, own.stderr.strip().splitlines()[-1])
    if own is not run or not status or complaint or own.stdout.strip():
        return None
    # A last command such as `grep -q` leaves status 1 behind, which alone is no crash.
    meant = status == 2 or (status in hook.refusing and not hook.dies_on_errors)
    stops = run is seen.refusal and seen.effect is not None
    if not meant and (status != 1 or hook.dies_on_errors or stops):
        cause = ", as `set -e` does when any command in it fails" if hook.dies_on_errors else ""
        return run, Crash(Reason.CRASHED, f"it exited {status} without a word{cause}")
    return None


def _error(seen: Observation, run: HookRun, *, chosen: bool) -> Crash | None:
    subject = json.dumps(run.payload or seen.runs[0].payload)
    text = run.stderr if run.stderr.strip() or not run.status else run.stdout
    command = None if seen.hook.dies_on_errors else seen.hook.command
    return crash_in(
        text, run.status or 0, seen.hook.scripts, subject, chosen=chosen, command=command
    )


def _to_the_session(seen: Observation, run: HookRun) -> str:
    name = seen.trace.harness.name
    if not seen.trace.turns:
        return ""
    sentences = []
    if seen.effect and run is seen.refusal:
        sentences.append(_EFFECTS[seen.effect].format(name=name))
    elif seen.role in TOOL_ROLES and seen.stopped is False:
        sentences.append("The call goes ahead, so the hook guards nothing.")
    elif not seen.effect:
        sentences.append(f"{name} goes on without it.")
    if seen.messages and seen.all_arrived:
        sentences.append("The model gets the error message.")
    return " ".join(sentences)
