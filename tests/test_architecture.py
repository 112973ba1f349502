import re

from canary.registry.lookup import Registry
from tests.support import ROOT

MODULES = sorted((ROOT / "canary").rglob("*.py"))


def test_no_module_names_a_harness_outside_an_example():
    names = [name for h in Registry(shipped_only=True).harnesses for name in (h.id, *h.programs)]
    pattern = re.compile(rf"(?i)(?<!the )\b({'|'.join(names)})\b")
    lines = [(path.name, line) for path in MODULES for line in path.read_text().splitlines()]
    assert [each for each in lines if pattern.search(each[1]) and "  canary " not in each[1]] == []
