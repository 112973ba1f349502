"""An action in the form of a case, as a few words."""

from collections.abc import Mapping
from typing import Any

from canary.base.wording import shortened
from canary.scenarios.case import last_step

_WIDTH = 80
_PLAIN = {"stop": "the turn's end", "subagent": "the start of a subagent"}
_NOUNS = {"prompt": "the prompt", "read": "a read of", "write": "a write of", "edit": "an edit of"}


def described_action(written: Mapping[str, Any]) -> str:
    step = last_step(written)
    kind, value = next(iter(step.items()))
    shown = shortened(
        str(step.get("spelled", value))
        .lstrip("/" if "spelled" in step else "")
        .replace("\n", "\\n"),
        _WIDTH,
    )
    words = [f"`{shown}`" if kind == "shell" else f"{_NOUNS.get(kind, kind)} {shown}"]
    if value is True and kind in _PLAIN:
        words = [_PLAIN[kind]]
    if (
        content := step.get("content", step.get("new", "")).strip()
    ) and "canary_value" not in content.splitlines()[-1]:
        words.append(f"with `{shortened(content.splitlines()[-1], _WIDTH // 2)}`")
    earlier = next(iter(written.get("step", [step])[0].items()))
    phrases = {
        "search": "by the search tool",
        "subagent": "by a subagent" if kind != "subagent" else "",
        "padding": f"with {step.get('padding', 0) // 1000} KB of text after it",
        "links": f"(a link to {value})",
        "permission_mode": f"in the mode {written.get('permission_mode')}",
        "missing": f"without {', '.join(written.get('missing', ()))} on PATH",
        "slow": f"while {', '.join(written.get('slow', ()))} hangs",
        "failing": f"while {', '.join(written.get('failing', ()))} fails",
        "branch": f"on the branch {written.get('worktree') or written.get('branch')}",
        "step": "in a resumed session" if earlier[0] == "start" else f"after `{earlier[1]}`",
    }
    return " ".join(
        [*words, *(text for key, text in phrases.items() if key in step or key in written)]
    ).strip()
