"""One attempt at a gate: turns the command's run into an answer, and counts it."""

from __future__ import annotations

from canary.hook.agc import Json, answers, rules
from canary.hook.child import CommandRun, spelled
from canary.hook.excerpt import failing_lines
from canary.hook.lightjson import dumps
from canary.hook.memory import Memory
from canary.hook.reply import HookReply

_MOST_IDS = 5000
_TOOL_INPUTS = ("tool_input", "toolInput", "toolArgs", "toolCall", "tool_call")


class Attempt:
    """`trouble` is the outcome's code where the command gave no usable answer."""

    def __init__(
        self, reply: HookReply, command: list[str], run: CommandRun, budget: int, keeps: bool
    ):
        self._reply, self._run, self._name = reply, run, spelled(command)
        self._memory = Memory(reply, "gate", *command)
        self._keeps = keeps
        known = self._memory.known
        self.follows_repair = known.get("verdict") == "repaired"
        self.trouble, self.log, self.spent, self.counted = "", "", False, False
        self._n = known.get("failures", 0) + 1
        self._budget = budget
        if keeps and run.output and (run.status or run.failure or '"agc"' in run.stdout):
            try:
                self.log = self._memory.write(".log", run.output)
            except OSError as error:
                reply.problems.append(f"Could not keep the full output: {error}.")
        self.answer = self._judge()

    def settle(self, *, can_rewrite: bool, counts: bool) -> None:
        """Fits the answer to what the harness can carry and to the budget, and counts it."""
        answer = self.answer
        if answer["verdict"] == "repaired" and len(answers.rewrites(answer)) > can_rewrite:
            answer = answers.spelled_out(answer)
        attempt = answer["attempt"]
        last = self._n >= self._budget or attempt["n"] >= attempt["budget"]
        if answer["verdict"] == "block" and last and counts:
            answer = answers.escalated(answer, min(self._budget, int(attempt["budget"])))
            self.spent = True
        if counts and self._keeps and not self.trouble:
            self._remember(answer["verdict"])
        self.answer = answer

    def _judge(self) -> Json:
        run, payload = self._run, self._reply.firing.payload
        call = next((payload[key] for key in _TOOL_INPUTS if key in payload), None)
        kind, judged = ("session", run.output) if call is None else ("tool-call", dumps(call))
        author = answers.Author(self._name, kind, judged, self._n, self._budget)
        if run.failure:
            self.trouble = "could-not-run"
            self._reply.problems.append(run.failure)
            return author.could_not_run(_with_lines(run.failure, run.output))
        stated, faults = self._stated()
        if faults:
            more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
            problem = f"`{self._name}` gave an invalid AGC answer: {'; '.join(faults[:5])}{more}."
            self._reply.problems.append(problem)
            # A failing status still counts, so that a slip in the answer lets nothing through.
            if not run.status:
                self.trouble = "invalid-answer"
                return author.could_not_run(problem)
        elif stated and not (run.status and stated["verdict"] == "allow"):
            return stated
        if not run.status:
            return author.passed()
        ending = f"exited with status {run.status}"
        ending = ending if run.status > 0 else f"was ended by signal {-run.status}"
        what = _with_lines(f"`{self._name}` {ending}.", run.output)
        return author.failed(what, self._memory.known.get("raised", []))

    def _stated(self) -> tuple[Json | None, list[str]]:
        try:
            stated = rules.find(self._run.stdout)
        except ValueError as error:
            return None, [str(error)]
        if stated is None:
            return None, []
        if faults := rules.violations(stated):
            return None, faults
        # A chain that began before this session cannot be held to rounds that canary did not see.
        known = self._memory.known
        unseen = known.get("partial") or stated["attempt"]["n"] > known.get("rounds", 0) + 1
        known["partial"] = bool(unseen)
        return stated, rules.violations(stated, None if unseen else known)

    def _remember(self, verdict: str) -> None:
        known = self._memory.known
        raised = {*known.get("raised", ()), *(f["id"] for f in self.answer.get("findings", ()))}
        carried = {*known.get("carried", ()), *self.answer.get("carried", ())}
        too_many = len(raised) + len(carried) > _MOST_IDS
        try:
            self._memory.keep(
                verdict=verdict,
                failures=0 if verdict in ("allow", "repaired") else self._n,
                rounds=known.get("rounds", 0) + 1,
                raised=[] if too_many else sorted(raised),
                carried=[] if too_many else sorted(carried),
                partial=too_many or bool(known.get("partial")),
            )
            self.counted = True
        except OSError as error:
            if verdict != "allow":
                self._reply.problems.append(f"Could not count this attempt: {error}.")


def _with_lines(sentence: str, output: str) -> str:
    return f"{sentence}\n{failing_lines(output)}".rstrip()
