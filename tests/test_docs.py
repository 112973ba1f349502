import json
import re
from itertools import pairwise

import click
import pytest
from jsonschema import Draft202012Validator

from tests import manual
from tests.support import ROOT, report
from tools.docs import filled, pages
from tools.schemas import schemas


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.name)
def test_generated_parts_are_current(page, replayed, monkeypatch):
    monkeypatch.setattr("tools.docs.compare_recorded", replayed)
    assert page.read_text() == filled(page), "Run: make docs"


def anchors(page):
    """As a forge makes them from the headings."""
    titles = (b.content for a, b in pairwise(manual.tokens(page)) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_lead_somewhere(page):
    targets = [each.attrs["href"] for each in manual.inline(page, "link_open")]
    targets += [each.attrs["src"] for each in manual.inline(page, "image")]
    for target in (each for each in targets if not each.startswith("https://")):
        name, _, anchor = target.partition("#")
        path = ((ROOT / page).parent / name).resolve() if name else ROOT / page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


def test_the_index_lists_every_page():
    linked = {f"docs/{each.attrs['href']}" for each in manual.inline("docs/README.md", "link_open")}
    assert set(manual.PAGES) - linked == {"README.md", "docs/README.md"}


def test_the_pages_that_the_code_names_are_there():
    sources = [*(ROOT / "canary").rglob("*.py"), *(ROOT / "tools").rglob("*.py")]
    named = {name for each in sources for name in re.findall(r"docs/[\w/-]+\.md", each.read_text())}
    assert "docs/sandbox.md" in named  # released error messages point there
    assert named <= set(manual.PAGES)


@pytest.mark.parametrize("page", manual.PAGES)
def test_no_command_is_in_a_block_that_the_tests_pass_over(page):
    for block in (each for each in manual.tokens(page) if each.type in ("fence", "code_block")):
        known = ("console", "sh", "text", "toml", "json", "yaml", "python", "js")
        assert block.info in known, block.map
        assert block.info == "console" or not re.search(r"(?m)^\$ ", block.content), block.map


def test_the_commands_that_are_not_run_at_least_parse():
    excused = [each for page in manual.PAGES for each in manual.commands(page) if each.excuse]
    assert {each.excuse for each in excused} == set(manual.NOT_RUN)
    for command in excused:
        assert not command.shown, command
        if command.text.startswith("canary "):
            manual.parse(command.text)
    with pytest.raises(click.UsageError):
        manual.parse("canary bisect claude-code --event Stop")


@pytest.mark.parametrize("page", manual.PAGES)
def test_the_commands_that_sentences_name_exist(page):
    spans = [each.content for each in manual.inline(page, "code_inline")]
    for text in (*spans, *(each.text for each in manual.commands(page))):
        if target := re.match(r"make ([\w-]+)", text):
            assert f"\n{target[1]}:" in (ROOT / "Makefile").read_text()
        if text in spans and re.match(r"canary [a-z]", text):
            assert manual.unknown_flags(text) == [], text


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("REACHED on 2.1.9\nin 0.52 s\nmore\nProved.\n", True),
        ("Codex: 2 launches\nREACHED on 2.1.9 in 3 s\nProved.\n", True),
        ("DID NOT REACH on 2.1.9 in 3 s\nProved.\n", False),
        ("Error\nREACHED on 2.1.9 in 3 s\nProved.\n", False),
        ("REACHED on 2.1.9 in 3 s\nProved.\nTraceback\n", False),
    ],
)
def test_only_what_varies_may_differ_from_the_shown_output(printed, expected):
    assert manual.fits("REACHED on 1.0.0 in 0.01 s\n...\nProved.\n", printed) == expected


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
