"""What a person must trust or approve before a harness runs the minimal config."""

import json

from msgspec import Struct

from canary.registry.configuring import Scope
from canary.registry.harness import Harness
from canary.registry.rulebook import FolderTrust, load_rulebook

UNVERSIONED = "The config and its trust are not measured for each release, and may differ here."
_FOLDER = "/path/to/project"


class Step(Struct, frozen=True):
    says: str
    to_copy: str = ""


def trust_steps(harness: Harness, scope: Scope) -> list[Step]:
    """Returns the steps for a config in this scope, as the harness's files state them."""
    rules = load_rulebook(harness.id)
    gate, waived = rules.folder_trust, harness.launch and harness.launch.waives
    steps = []
    if gate and scope in gate.holds:
        steps.append(_folder_step(harness, gate))
    if rules.approval:
        skips = f"{harness.name} skips each new or changed hook until you approve it."
        steps.append(Step(f"{skips} {rules.approval.how}"))
    if waived and not (gate or rules.approval):
        steps.append(Step(f"Your own session may ask for trust: canary's runs waive {waived}."))
    return steps


def _folder_step(harness: Harness, gate: FolderTrust) -> Step:
    how = gate.how.replace("{file}", f"~/{gate.file}").replace("{folder}", json.dumps(_FOLDER))
    words, *lines = how.split("\n")
    when = "" if gate.on_by_default else f"If {'.'.join(gate.setting)} is on, "
    skips = f"{when}{harness.name} skips this hook until the folder is trusted."
    return Step(f"{skips} {words}".strip(), "\n".join(line.strip() for line in lines))
