"""What can make a probe differ from real use."""

from canary.config.places import matching_files, system_root
from canary.registry.harness import Harness
from canary.session.programs import Program


def managed_files(harness: Harness) -> list[str]:
    patterns = [file.path for file in harness.config.files if file.scope == "managed"]
    return [str(path) for pattern in patterns for path in matching_files(system_root(), pattern)]


def caveats(program: Program) -> list[str]:
    notes = []
    if waived := program.launch.waives:
        notes.append(f"{program.label}: the probe waives {waived}.")
    if managed := managed_files(program.harness):
        notes.append(
            f"{program.label} also reads machine-wide settings, whose hooks and switches apply "
            f"to the probe too: {', '.join(managed)}"
        )
    return notes
