"""`canary guards --history`: what the guards would refuse of this project's past sessions."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canary.config.secrets import Secrets
from canary.config.setup import Setup
from canary.core.jsondata import strings
from canary.judge.answers import read_run
from canary.search.exploring import Exploration
from canary.search.runner import Sampled, running
from canary.search.triggers import Trigger
from canary.session.plan import Action, Plan
from canary.transcripts.calls import calls_of

_KINDS = ("shell", "write", "edit")
_PATCHED = re.compile(r"(?ms)^\*\*\* (Add|Update) File: (.+?)$(.*?)(?=^\*\*\* |\Z)")


def past_actions(setup: Setup) -> Counter[Action]:
    """The commands and edits of every harness's sessions here, each with how often it came."""
    actions = Counter[Action]()
    for harness, name, given in calls_of(setup.root, setup.registry):
        uses = {k: use for k, use in harness.tools.items() if k in _KINDS and name in use.names}
        # One tool may serve two kinds, and then the call is of the kind that it fits best.
        misfit = {kind: len(use.arguments.keys() ^ given.keys()) for kind, use in uses.items()}
        for kind in (each for each in uses if misfit[each] == min(misfit.values())):
            actions.update(_actions(kind, uses[kind].arguments, given, setup.root))
    return actions


def refusals(
    found: Exploration, plan: Plan, actions: Counter[Action], secrets: Secrets
) -> tuple[list[dict[str, Any]], int]:
    """By rule, which a refusal's words stand for. Also how many it did not answer in time."""
    assert plan.project
    triggers = list(filter(found.is_sent, map(Trigger, actions)))
    with running(
        plan.project.offline(), Sampled(found.hook, found.samples), plan.hook_limit
    ) as runner:
        runs = runner.run_all(triggers)
    by_rule: dict[str, Counter[Action]] = {}
    for trigger, run in zip(triggers, runs, strict=True):
        if (spoken := read_run(plan.harness, found.hook, run)).refuses:
            rule = _rule_in(" ".join(spoken.messages), trigger.action, secrets)
            by_rule.setdefault(rule, Counter())[trigger.action] = actions[trigger.action]
    late = sum(
        actions[t.action] for t, run in zip(triggers, runs, strict=True) if run.status is None
    )
    return [
        {"rule": rule, "count": refused.total(), "refused": _examples(refused, found, secrets)}
        for rule, refused in sorted(by_rule.items(), key=lambda pair: -pair[1].total())
    ], late


def _actions(
    kind: str, template: dict[str, Any], given: dict[str, Any], root: Path
) -> Iterator[Action]:
    """The harness's own way to make the call says which argument is which."""
    texts = dict(strings(given))
    parts = {
        found[1]: texts[name]
        for name, form in strings(template)
        if name in texts and (found := re.search(r"\{(\w+)\}", form))
    }
    if kind == "shell" and parts.get("command", "").strip():
        yield Action("shell", parts["command"])
    elif any("Begin Patch" in str(each) for each in template.values()):
        for verb, path, lines in _PATCHED.findall("\n".join(texts.values())):
            added, gone = ("".join(re.findall(rf"(?m)^[{sign}](.*\n)", lines)) for sign in "+-")
            if (verb == "Add") == (kind == "write"):
                yield Action(kind, str(root / path), added, gone)  # type: ignore[arg-type]
    elif kind != "shell" and "path" in parts:
        content = parts.get("content", parts.get("new", ""))
        yield Action(kind, str(root / parts["path"]), content, parts.get("old", ""))  # type: ignore[arg-type]


def _rule_in(message: str, action: Action, secrets: Secrets) -> str:
    """The words that do not depend on the call."""
    for own in filter(
        None, (action.text, Path(action.text).name if action.kind != "shell" else "")
    ):
        message = message.replace(own, "...")
        # A message may quote only the start of a long command.
        message = re.sub(rf"{re.escape(own[:20])}.*", "...", message) if len(own) > 20 else message
    message = secrets.hide(message)  # a secret whose digits were replaced would not be known
    return (
        " ".join(re.sub(r"\b\d+\b(?! \w)", "N", message).split())[:200] or "(It gives no reason.)"
    )


def _examples(
    refused: Counter[Action], found: Exploration, secrets: Secrets
) -> list[dict[str, Any]]:
    """A file's content is left out, since a secret in it may be why it was refused."""
    return [
        {
            action.kind: secrets.hide(action.text.removeprefix(f"{found.clues.setup.root}/")),
            "count": times,
        }
        for action, times in refused.most_common()
    ]
