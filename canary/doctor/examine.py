"""Runs every family of rules over a setup."""

from dataclasses import replace

from canary.config.setup import Setup
from canary.core.findings import Finding
from canary.doctor import (
    commands,
    delivery,
    entries,
    files,
    filters,
    matching,
    style,
    switches,
    syntax,
    timeouts,
    trust,
)
from canary.registry.knowledge import Knowledge


def examine(setup: Setup, knowledge: Knowledge, *, assume_trusted: bool = False) -> list[Finding]:
    """For each hook, the fault that strikes first comes first, and advice comes last."""
    findings = [
        *files.check(setup),
        *entries.check(setup),
        *timeouts.check(setup),
        *switches.check(setup),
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
