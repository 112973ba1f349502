import ast
import re

from canary.registry.lookup import Registry
from tests.support import ROOT

MODULES = sorted((ROOT / "canary").rglob("*.py"))


def test_no_module_names_a_harness_outside_an_example():
    names = [name for h in Registry(shipped_only=True).harnesses for name in (h.id, *h.programs)]
    pattern = re.compile(rf"(?i)(?<!the )\b({'|'.join(names)})\b")
    lines = [(path.name, line) for path in MODULES for line in path.read_text().splitlines()]
    assert [each for each in lines if pattern.search(each[1]) and "  canary " not in each[1]] == []


def test_no_class_name_is_defined_twice():
    places = {}
    for path in MODULES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                # Private or not, it is one word to a reader.
                name = node.name.lstrip("_")
                places.setdefault(name, []).append(f"{path.relative_to(ROOT)}:{node.lineno}")
    twice = [f"{name}: {', '.join(found)}" for name, found in places.items() if len(found) > 1]
    assert not twice, "\n".join(twice)
