"""`canary say`: print a text in a shape that was measured to arrive on this harness and event."""

from __future__ import annotations

import os
import time

from canary.hook.flags import Arguments
from canary.hook.payload import parse_payload, read_input
from canary.hook.reply import HookReply

_NO_REASON = "A hook refused this."
_REFUSES = 2  # the status with which a guard refuses on its own
_MOST_NEW_TEXTS = 8
_REST_SECONDS = 60


def run(arguments: list[str]) -> int:
    given = Arguments(arguments, ("harness", "event", "state", "timeout"), ("deny",))
    seconds = given.number("timeout")
    if len(given.words) > 1 or given.command is not None:
        given.refuse_options()
    if given.command == [] or (given.command and given.words and not given.complaints):
        given.complaints.append("Give either TEXT or -- COMMAND.")
    bare = not given.words and given.command is None
    piped = bare and "harness" in given.flags and "event" in given.flags
    data = b"" if piped else read_input()
    payload = parse_payload(data)
    reply = HookReply("say", payload or {}, given.flags)
    denies = "deny" in given.flags

    reply.problems += given.complaints + reply.firing.complaints
    if bare and not piped and not (denies and reply.recognised and payload):
        advice = "A pipe loses the hook's payload, so it needs --harness and --event."
        reply.problems.append(f"There is nothing to say. Give TEXT or -- COMMAND. {advice}")
    if reply.problems:
        return reply.finish("bad-flags")
    if reply.false_turn_end:
        return reply.finish("not-a-turn-end")

    text = _read_to_end() if piped else " ".join(given.words)
    if given.command:
        from canary.hook.child import CommandRun, time_limit

        # The problem is recorded, and a command line can hold the text.
        ran = CommandRun(
            given.command, data, time_limit(seconds, reply.hook_timeout), "The command"
        )
        text = ran.stdout.rstrip("\r\n")
        if denies and ran.status == _REFUSES:
            streams = (text, ran.stderr.rstrip("\r\n"))
            text = "\n".join(stream for stream in streams if stream.strip()) or _NO_REASON
        # A status alone, such as grep's, only means that there is nothing to say.
        elif ran.failure or (
            not text.strip() and (ran.status < 0 or (ran.status and ran.stderr.strip()))
        ):
            failed = f"The command failed with status {ran.status}."
            if ran.status < 0:
                failed = f"The command was ended by signal {-ran.status}."
            reply.problems.append(ran.failure or failed)
            return reply.finish("could-not-run", remark=ran.output.strip()[-300:])
    if not text.strip():
        # A command or a pipe refuses by giving a reason.
        if not denies or piped or given.command:
            return reply.finish("nothing-to-say")
        text = _NO_REASON
    if reply.firing.ends_turn and reply.shape("inform") and _would_loop(reply, given.command, text):
        return reply.finish("already-continued")
    return reply.finish(_deny(reply, text) if denies else _say(reply, text))


def _say(reply: HookReply, text: str) -> str:
    if not reply.send("inform", text):
        reply.no_channel()
        return "no-channel"
    return "too-long" if reply.was_cut else "said"


def _deny(reply: HookReply, text: str) -> str:
    firing = reply.firing
    if reply.send("inform" if firing.ends_turn else "refuse", text):
        return "denied"
    if not reply.recognised and firing.can_deny:
        reply.problems.append("The harness is unknown, so this refusal may not stop anything.")
        reply.use(firing.harness["shapes"]["exit-2"], text)
        return "unsure"
    reply.problems.append(f"No refusal is known to stop anything on {reply.where}.")
    _say(reply, text)
    return "cannot-deny"


def _would_loop(reply: HookReply, command: list[str] | None, text: str) -> bool:
    """Tells whether speaking would continue the turn for a second time running."""
    from canary.hook.memory import Memory

    flagged = bool(reply.firing.value("continuing"))
    if reply.replies.get("continues_once"):
        return flagged
    own, shared = Memory(reply, "say", *(command or [text])), Memory(reply, "say")
    # A loop flag can be missing or always false, and a text that differs each time looks new.
    new_texts = 0 if flagged else shared.known.get("new_texts", 0) + (not own.known)
    try:
        if new_texts > _MOST_NEW_TEXTS:
            shared.keep(new_texts=0, resting_until=time.time() + _REST_SECONDS)
        elif new_texts != shared.known.get("new_texts", 0):
            shared.keep(new_texts=new_texts)
        resting = time.time() < shared.known.get("resting_until", 0)
        silent = flagged or resting or bool(own.known.get("said"))
        own.keep(said=not silent)
    except OSError as error:
        reply.problems.append(f"Said nothing, as a loop could not be ruled out: {error}.")
        return True
    return silent


def _read_to_end() -> str:
    if os.isatty(0):
        return ""
    with open(0, "rb", closefd=False) as pipe:
        return pipe.read().decode("utf-8", "replace").rstrip("\r\n")
