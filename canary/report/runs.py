"""Prints what one hook did: its words, the files that it changed and, in full, each run."""

import json
import re
from pathlib import Path
from typing import Any

from canary.base.wording import count
from canary.report.terminal import say

_SHOWN_FILES = 5


def words_of(hook: dict[str, Any]) -> str:
    """Its message without the JSON around it, or else whatever it printed."""
    printed = (run["stdout"].strip() or run["stderr"].strip() for run in hook.get("runs", []))
    return str(hook.get("words") or next((text for text in printed if text not in ("", "{}")), ""))


def changed_files(hook: dict[str, Any]) -> str:
    lists = [run["changed"] for run in hook.get("runs", [])]
    lists.append(hook.get("search", {}).get("changed"))
    paths = [_spelled(path) for each in lists for path in each or ()]
    names = list(dict.fromkeys(re.sub(r"(^|/)\.git/.*", r"\1.git/", each) for each in paths))
    return _first_few(names)


def contacts_of(hook: dict[str, Any]) -> str:
    return _first_few(hook.get("contacts") or [])


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN_FILES:,} more" if len(names) > _SHOWN_FILES else ""
    return ", ".join(names[:_SHOWN_FILES]) + more


def show_in_full(hook: dict[str, Any], indent: int) -> None:
    """For `--show`."""
    for run in hook.get("runs", []):
        _block("Payload:", json.dumps(run.get("payload", {}), ensure_ascii=False), indent)
        ending = "was ended" if run["exit"] is None else f"exit {run['exit']}"
        delay = f" after {run['seconds']:.2f} s" if run["seconds"] is not None else ""
        answer = "\n".join(
            f"{s}: {run[s].rstrip()}" for s in ("stdout", "stderr") if run[s].strip()
        )
        _block(f"Answer, {ending}{delay}:", answer or "(nothing)", indent)
    if hook.get("received"):
        size = count(hook["arrived"], "character")
        _block(f"The model got {size} of the hook's, like this:", hook["received"], indent)
    elif hook.get("runs") and hook.get("arrived") is not None:
        say("The model got nothing of it.", indent)


def _block(title: str, text: str, indent: int) -> None:
    say(title, indent)
    say("\n".join(f"  | {line}" for line in text.split("\n")), indent)


def _spelled(path: str) -> str:
    for folder, name in ((Path.cwd(), ""), (Path.home().resolve(), "~/")):
        if Path(path).is_relative_to(folder):
            return f"{name}{Path(path).relative_to(folder)}"
    return path
