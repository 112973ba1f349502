"""Runs every family of rules over a setup."""

from dataclasses import replace

from canary.advice.configs import changes_a_file, safe_for_others
from canary.advice.readers import other_setups
from canary.config.modules import ModuleSource
from canary.config.setup import Setup
from canary.core.findings import Finding
from canary.doctor import (
    commands,
    delivery,
    duplicates,
    entries,
    files,
    filters,
    matching,
    mods,
    ports,
    style,
    switches,
    syntax,
    timeouts,
    trust,
)
from canary.registry.knowledge import Knowledge


def examine(setup: Setup, knowledge: Knowledge, *, assume_trusted: bool = False) -> list[Finding]:
    """Returns the setup's findings. A hook's earliest fault comes first, and advice comes last."""
    if setup.harness.config.layout == "plugin":
        # Only a run shows what else its code holds.
        return [*(() if assume_trusted else trust.check(setup)), *mods.never_called(setup)]
    findings = _apply_every_rule(setup, knowledge, assume_trusted=assume_trusted)
    if (
        setup.harness.config.layout == "scripts"
    ):  # no file holds the entry that an edit would change
        return [replace(each, fix=each.fix and str(each.fix)) for each in findings]
    others = other_setups(setup) if any(map(changes_a_file, findings)) else []
    return [
        safe_for_others(setup, each, others, _findings_if_trusted) if changes_a_file(each) else each
        for each in findings
    ]


def _findings_if_trusted(setup: Setup) -> list[Finding]:
    return _apply_every_rule(setup, setup.knowledge, assume_trusted=True)


def _apply_every_rule(setup: Setup, knowledge: Knowledge, *, assume_trusted: bool) -> list[Finding]:
    # The rules about settings would misread the made-up document of a module.
    whole, setup = setup, setup.without(lambda source: isinstance(source, ModuleSource))
    findings = [
        *files.check(setup),
        *mods.check(whole),
        *entries.check(setup),
        *duplicates.check(setup),
        *timeouts.check(setup),
        *ports.check(setup),
        *switches.check(whole),
        *(f for f in trust.check(setup) if not (assume_trusted and f.extra["family"] == "trust")),
        *matching.check(setup),
        *filters.check(setup),
        *commands.check(setup),
        *syntax.check(setup),
        *delivery.check(setup, knowledge),
        *style.check(setup, knowledge),
    ]
    findings.sort(key=lambda each: 0 if each.advice else -each.verdict.exit_status)
    only_read = set(setup.rules.documented)
    return [
        replace(each, evidence="documented") if {"*", each.reason} & only_read else each
        for each in findings
    ]
