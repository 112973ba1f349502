"""A finding for each thing that canary has to pass over, so that none is passed over in silence."""

from canary.config.setup import Setup
from canary.config.unexamined import Unexamined, unexamined
from canary.core.findings import Finding, found
from canary.core.reasons import Reason


def findings(setup: Setup) -> list[Finding]:
    return [_finding(setup, each) for each in dict.fromkeys(unexamined(setup))]


def _finding(setup: Setup, each: Unexamined) -> Finding:
    extra = {"file": str(each.path), "line": each.line, "scope": each.scope}
    return found(
        Reason.NOT_EXAMINED,
        each.what,
        "predicted",
        harness=setup.harness.id,
        where=f"{setup.spell(each.path)}:{each.line}"
        if each.path.is_absolute()
        else str(each.path),
        extra=extra | {"plugin": each.plugin and str(each.plugin)},
        hooks=(f"{each.path}#{each.line} {each.what}",),
    )
