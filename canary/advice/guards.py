"""Keeps advice about notes away from a hook that was expected to refuse."""

from dataclasses import replace

from canary.core.findings import Finding
from canary.outputs.causes import how_to_refuse, where_to_refuse
from canary.registry.knowledge import Knowledge

_BEFORE_AN_ACTION = ("prompt", "before-tool", "permission")


def as_a_guard(table: Knowledge, finding: Finding) -> Finding:
    """For a finding about an action that should have been stopped, and was not."""
    event, version = finding.event or "", finding.version
    if finding.purpose != "inform" or table.harness.role(event) not in _BEFORE_AN_ACTION:
        return finding
    fix = how_to_refuse(table, version, event) or where_to_refuse(table, version, event)
    return replace(finding, fix=fix)
