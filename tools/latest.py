"""The steps of the workflow that probes each harness's latest release.

python -m tools.latest list          the harnesses that can be fetched, as JSON
python -m tools.latest merge DIR     adds DIR's observations, and prints the cells that changed
"""

import json
import sys
from pathlib import Path

from canary.registry.cell_words import change_words
from canary.registry.changes import differences
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.registry.observations import read_observations, save_observations
from canary.report.table.markup import code, grid, text


def merge(fresh: Path, registry: Registry, into: Path) -> str:
    """Markdown, which is empty when no cell changed."""
    rows = []
    for harness in registry.harnesses:
        known = Knowledge(harness, [into])
        for version, release in read_observations([fresh], harness.id).items():
            basis = known.rests_on(version) or version
            for change in differences(basis, known.cells(basis, None), version, release.cells):
                words = map(text, change_words(harness, change))
                rows.append([harness.name, text(change.new.event), code(change.new.shape), *words])
            save_observations(into, release)
    return grid(["Harness", "Event", "Shape", "Before", "After"], rows) + "\n" if rows else ""


if __name__ == "__main__":
    shipped = Registry(shipped_only=True)
    if sys.argv[1:] == ["list"]:
        print(json.dumps([harness.id for harness in shipped.harnesses if harness.package]))
    elif sys.argv[1:2] == ["merge"] and len(sys.argv) == 3:
        print(merge(Path(sys.argv[2]), shipped, shipped.folders[0]), end="")
    else:
        sys.exit(__doc__)
