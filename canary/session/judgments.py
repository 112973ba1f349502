"""Answers for the model that a `prompt` or an `agent` hook asks.

A muted hook always lets the action through. Any other refuses once, and then lets it through.
"""

import json
import re
import zlib

from canary.config.setup import ConfiguredHook
from canary.model.exchange import Call, Reply, Request
from canary.registry.kinds import Judged
from canary.session.recorder import Record, Recorder

_MARK = re.compile(r"\(canary-asks-(\d+)\)")


class Judgments(Recorder):
    def __init__(self, rule: Judged) -> None:
        super().__init__()
        self._rule = rule
        self._hooks: dict[str, ConfiguredHook] = {}

    def prompt_for(self, hook: ConfiguredHook) -> str:
        """With a mark, by which its request is known."""
        self._hooks[_number(hook)] = hook
        return f"(canary-asks-{_number(hook)}) {hook.handler['prompt']}"

    def answer(self, request: Request) -> Reply | None:
        """None unless a hook asks. The agent's own requests may quote the hook's prompt."""
        tool = request.tools.get(self._rule.verdict_tool or "")
        if not self._hooks or (request.tools and not tool):
            return None
        marks = (found[1] for text in reversed(request.texts) if (found := _MARK.search(text)))
        hook = self._hooks.get(next(marks, ""))
        if not hook or not (tool or any('"ok"' in text for text in request.texts)):
            return None
        refuses = hook.id in self.orders and not self.kept[hook.id]
        reason = f"Verdict{_number(hook)} of the scripted model is that this must not go ahead"
        record: Record = {"start": request.time, "status": 2 * refuses, "seconds": 0.0}
        record |= {"stderr": reason.encode() if refuses else b""}
        self.kept[hook.id].append(record | ({} if hook.id in self.orders else {"ending": "muted"}))
        verdict = {"ok": not refuses, "reason": reason if refuses else "Nothing is wrong"}
        if tool:
            return Reply(call=Call(f"call_verdict_{request.number}", tool, verdict))
        return Reply(json.dumps(verdict))


def _number(hook: ConfiguredHook) -> str:
    """The same in every launch."""
    return str(zlib.crc32(hook.id.encode(errors="replace")))
