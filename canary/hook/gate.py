"""`canary gate`: make the end of a turn, or a tool call, pass an outside check."""

from __future__ import annotations

from canary.hook.agc import Json, answers
from canary.hook.agc.wording import as_text, for_person
from canary.hook.attempt import Attempt
from canary.hook.child import CommandRun, spelled, time_limit
from canary.hook.failopen import printable, warn, write
from canary.hook.flags import Arguments
from canary.hook.lightjson import dumps
from canary.hook.payload import parse_payload, read_input
from canary.hook.reply import HookReply

BUDGET = 3
CLEAN, FAILING, COULD_NOT_RUN = 0, 1, 2
_VALUED = ("budget", "timeout", "harness", "event", "state")
_MODES = ("preview", "exit-code", "json")
_GUARDING_ROLES = ("before-tool", "permission")


def run(arguments: list[str]) -> int:
    given = Arguments(arguments, _VALUED, (*_MODES, "opt-in"))
    try:
        return _run(given)
    except Exception as error:
        if not _speaks_statuses(given.flags):
            raise
        warn(f"gate failed: {error!r}")
        return COULD_NOT_RUN


def _run(given: Arguments) -> int:
    flags = given.flags
    budget, seconds = int(given.number("budget", whole=True) or BUDGET), given.number("timeout")
    if not given.refuse_options() and (given.words or not given.command or not given.command[0]):
        given.complaints.append("Give the check after --, as in: canary gate -- make test")
    data = read_input()
    reply = _reply(parse_payload(data) or {}, flags)
    if "opt-in" in flags and not reply.state.opted_in:
        return reply.finish("not-opted-in", noted=False)
    keeps = "preview" not in flags
    reply.problems += given.complaints + reply.firing.complaints
    if reply.problems or not given.command:
        reply.finish("bad-flags", noted=keeps)
        return COULD_NOT_RUN if _speaks_statuses(flags) else 0
    as_hook = reply.recognised and "exit-code" not in flags and "json" not in flags
    if as_hook and reply.false_turn_end:
        return reply.finish("not-a-turn-end", noted=keeps)

    limit = time_limit(seconds, reply.hook_timeout if reply.firing.payload else None)
    ran = CommandRun(given.command, data, limit, f"`{spelled(given.command)}`")
    attempt = Attempt(reply, given.command, ran, budget, keeps)
    before_tool = reply.firing.event_facts.get("role") == "before-tool"
    # An exit status has no room for a new input, and --json leaves that to its reader.
    can_rewrite = "json" in flags or (as_hook and before_tool and "rewrite" in reply.replies)
    # A commit that fails for the third time is just failing.
    attempt.settle(can_rewrite=can_rewrite, counts=as_hook or "json" in flags or "budget" in flags)
    if as_hook and keeps:
        return _answer_harness(reply, attempt)
    if as_hook and reply.firing.payload:
        failing = attempt.answer["verdict"] != "allow"
        remark = f"Preview: {for_person(attempt.answer)}" if failing else ""
        return reply.finish("preview", noted=False, remark=remark)
    return _answer_plainly(reply, attempt, flags)


def _reply(payload: Json, flags: dict[str, str]) -> HookReply:
    reply = HookReply("gate", payload, flags)
    events = reply.firing.harness["events"]
    ends = [name for name, event in events.items() if event.get("role") == "turn-end"]
    if reply.firing.event or payload or not ends:
        return reply
    return HookReply("gate", payload, flags | {"event": ends[0]})


def _speaks_statuses(flags: dict[str, str]) -> bool:
    return "exit-code" in flags and "preview" not in flags


def _answer_plainly(reply: HookReply, attempt: Attempt, flags: dict[str, str]) -> int:
    verdict = attempt.answer["verdict"]
    clean = verdict in ("allow", "repaired")
    previews = "preview" in flags
    if not clean and not flags.keys() & set(_MODES):
        advice = "Outside a hook, pass --exit-code; inside one, --harness."
        reply.problems.append(f"No harness was recognised, so nothing was stopped. {advice}")
    if not previews:
        reply.note(
            attempt.trouble or {"allow": "passed", "repaired": "repaired"}.get(verdict, "failed")
        )
    if "json" in flags:
        write(1, dumps(attempt.answer) + "\n")
    elif verdict != "allow" or previews:
        write(1 if previews else 2, printable(_text(attempt), "\n\t") + "\n")
    for problem in reply.problems:
        if "json" in flags or problem not in as_text(attempt.answer):
            warn(problem)
    if clean or not _speaks_statuses(flags):
        return CLEAN
    return COULD_NOT_RUN if attempt.trouble else FAILING


def _answer_harness(reply: HookReply, attempt: Attempt) -> int:
    verdict = attempt.answer["verdict"]
    log = f"Full output: {attempt.log}" if attempt.log else ""
    if attempt.trouble:
        reply.problems.append("Nothing was checked.")
        return reply.finish(attempt.trouble, remark=log)
    if verdict == "allow":
        return reply.finish("passed")
    if verdict == "repaired":
        return _repaired(reply, attempt)

    guards = reply.firing.event_facts.get("role") in _GUARDING_ROLES
    told = f"{for_person(attempt.answer)} {log}".rstrip()
    if verdict == "escalate":
        # The agent may stop, but a call that was refused never runs for being tried often.
        if guards:
            reply.refuse(_text(attempt))
        elif not reply.firing.ends_turn:
            reply.send("inform", _text(attempt))
        spent = (
            f"The check still fails, and its budget of {attempt.answer['attempt']['n']:g} is spent."
        )
        reply.problems.append(spent if attempt.spent else "The check asks for a person's decision.")
        return reply.finish("budget-spent" if attempt.spent else "escalated", remark=told)
    if reply.firing.ends_turn and not attempt.counted:
        return reply.finish("could-not-count", remark=told)
    if guards and reply.refuse(_text(attempt)):
        return reply.finish("denied")
    if reply.send("inform", _text(attempt)):
        return reply.finish("sent-back" if reply.firing.ends_turn else "said")
    reply.no_channel()
    return reply.finish("no-channel", remark=told)


def _repaired(reply: HookReply, attempt: Attempt) -> int:
    for wanted in answers.rewrites(attempt.answer):
        reply.add(reply.replies["rewrite"], {"input": wanted, "event": reply.firing.reply_name})
    shape = reply.shape("inform")
    # Nothing is wrong, so the news is never a refusal, and never continues a turn twice running.
    repeats = reply.firing.ends_turn and (attempt.follows_repair or not attempt.counted)
    gentle = shape and shape.get("json") and not shape.get("refuses")
    if gentle and not repeats and reply.send("inform", as_text(attempt.answer)):
        return reply.finish("repaired")
    return reply.finish("repaired", remark=f"A check repaired this: {for_person(attempt.answer)}")


def _text(attempt: Attempt) -> str:
    """Words the answer with the path first, where no limit on size can cut it off."""
    heading, _, rest = as_text(attempt.answer, counted=attempt.counted).partition("\n")
    log = f" Full output: {attempt.log}" if attempt.log else ""
    return f"{heading}{log}\n{rest}".rstrip()
