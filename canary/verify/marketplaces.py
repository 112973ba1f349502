"""What each plugin of a marketplace does, in one entry for each."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from canary.base.wording import count
from canary.config.marketplaces import Plugins
from canary.core.findings import WORST_FIRST
from canary.judge.result import HookResult, all_contacts
from canary.verify.inspection import Inspected, Inspection

_MOST_NAMED = 5


def summary(name: str, inspection: Inspection, inspected: Inspected) -> dict[str, Any]:
    hooks = list(inspected.hooks.values())
    results = [(whole.hook, each) for whole in hooks for each in whole.results]
    runs, searches = [run for _, each in results for run in each.runs], [h.tried for h in hooks]
    changed = [*(run.changed for run in runs), *(each.changed for each in searches if each)]
    contacts = [*(run.contacts for run in runs), *(each.contacts for each in searches if each)]
    verdicts = (each.verdict for each in inspected.findings if not each.minor)
    return {
        "name": name,
        "folder": str(inspection.only_plugin),
        "harness": inspection.setup.harness.id,
        "verdict": min(verdicts, key=WORST_FIRST.index, default=None),
        "hooks": len(inspected.findings),
        "proved": sum(each.proof == "proved" for each in hooks),
        "adds": _added(hooks),
        "refuses": [_action(hook.event, r.trigger) for hook, r in results if r.blocked],
        "approves": [_action(hook.event, r.trigger) for hook, r in results if r.has_approved],
        "writes": list(dict.fromkeys(path for each in changed for path in each or ())),
        "contacts": all_contacts(contacts),
    }


def notes(plugins: Plugins, with_hooks: Iterable[Path]) -> list[str]:
    examined = set(with_hooks)
    without = [name for folder, name in plugins.listed.items() if folder not in examined]
    lists = {"with no hook": without, "not on disk, and so not examined": plugins.elsewhere}
    return [
        f"The marketplace lists {count(len(names), 'plugin')} {what}: {_first_few(names)}."
        for what, names in lists.items()
        if names
    ]


def _added(hooks: Sequence[HookResult]) -> dict[str, int]:
    """By event: the characters of each hook's longest text that arrived."""
    added: dict[str, int] = {}
    for whole in hooks:
        if most := max(each.arrived or 0 for each in whole.results):
            added[whole.hook.event] = added.get(whole.hook.event, 0) + most
    return added


def _action(event: str, trigger: Any) -> dict[str, Any]:
    return {"event": event, "trigger": trigger}


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (" and others" if len(names) > _MOST_NAMED else "")
