import json
import re

import pytest
from jsonschema import Draft202012Validator

from tests.support import ROOT, report
from tools.docs import filled, pages
from tools.schemas import schemas


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.name)
def test_generated_parts_are_current(page, replayed, monkeypatch):
    monkeypatch.setattr("tools.docs.compare_recorded", replayed)
    assert page.read_text() == filled(page), "Run: make docs"


def test_links_lead_somewhere_and_the_index_lists_every_page():
    docs = sorted((ROOT / "docs").rglob("*.md"))
    for page in [ROOT / "README.md", *docs]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    index = (ROOT / "docs/README.md").read_text()
    names = [str(page.relative_to(ROOT / "docs")) for page in docs]
    assert [name for name in names if f"({name})" not in index] == ["README.md"]


@pytest.mark.parametrize(("name", "schema"), schemas().items(), ids=lambda value: value[:12])
def test_schemas_are_current(name, schema):
    assert (ROOT / "docs/schemas" / name).read_text() == schema, "Run: make docs"


def test_real_output_fits_the_schemas():
    def validator(name):
        return Draft202012Validator(json.loads(schemas()[f"{name}.schema.json"]))

    for command in (["demo"], ["check"], ["probe"], ["verify"], ["doctor"], ["status", "codex"]):
        validator("report").validate(report(*command)[1])
    assert not validator("report").is_valid(report("demo")[1] | {"verdict": "MAYBE"})
    validator("observations").validate(
        json.loads((ROOT / "harnesses/codex/observations/0.177.3.json").read_text())
    )
    runs = next((ROOT / "fixtures/demo").rglob("runs/*.jsonl"))
    validator("run").validate(json.loads(runs.read_text().splitlines()[0]))
