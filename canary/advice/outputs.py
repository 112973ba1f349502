"""Fits the advice about a hook's script to every harness that runs it."""

from dataclasses import replace

from canary.advice.forms import forms_for, shared_form, without_json_first
from canary.advice.readers import HookReader, named, other_readers, other_setups
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason

_PLAIN_SHAPES = ("stdout", "stderr", "exit-1", "exit-2")


def for_every_reader(setup: Setup, hook: ConfiguredHook, finding: Finding) -> Finding:
    """Only the fix changes, and only where another harness runs the hook too."""
    concerned = finding.purpose or finding.reason in (Reason.NEVER_SENT, Reason.TRUNCATED)
    if not (concerned and finding.fix and hook.command):
        return finding
    own = HookReader(setup, hook)
    if not (others := other_readers(own, other_setups(setup))):
        return finding
    if purpose := finding.purpose:
        best = forms_for(own, finding.version, purpose)
        if purpose == "refuse" and finding.shape in _PLAIN_SHAPES:
            best = without_json_first(best)
        forms = [(own, best), *((each, forms_for(each, None, purpose)) for each in others)]
        return replace(finding, fix=shared_form(purpose, forms))
    if finding.reason == Reason.TRUNCATED:
        return replace(finding, fix=joined(finding.fix, *map(_size_limit, others)))
    names = named(each.setup for each in others)
    caution = f"Keep what it looks for now beside that, since the hook also runs on {names}."
    return replace(finding, fix=joined(finding.fix, caution))


def _size_limit(reader: HookReader) -> str | None:
    size = reader.setup.knowledge.size(None, reader.hook.event)
    if not (size and size.cut):
        return None
    return f"{reader.hook.harness.name} runs it too, and keeps {size.whole:,} characters whole."
