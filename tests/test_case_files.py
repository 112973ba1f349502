"""Reading cases, and `canary test` where no harness runs. The files are constructed."""

import time
from xml.etree import ElementTree

import pytest

from canary.registry.lookup import Registry
from canary.scenarios.reading_cases import read_cases
from tests.support import ROOT, canary, report, write_lines

EXAMPLE = (ROOT / "examples/team/.canary.toml").read_text()
# Eight lines, the last of which opens the case to be spoilt.
GOOD = '# Guards\n[[case]]\nshell = """\nsees = 1\n[[case]]"""\nblocked = false\n\n[[case]]\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('shell = "ls"\nblockd = true', 10, "Did you mean blocked?"),
        ('shel = "ls"\nblocked = true', 9, "Did you mean shell?"),
        ('shell = "ls"\nblocked = "true"', 10, "without quotes"),
        ('shell = "ls"', 8, "Nothing is expected"),
        ("blocked = true", 8, "There is no action"),
        ('shell = "ls"\nread = "a"\nblocked = true', 10, "a [[case.step]] each"),
        ("shell = []\nblocked = true", 9, "not empty"),
        ('shell = "ls"\nsees = " "', 10, "not empty"),
        ('shell = "ls"\ncontent = "a"\nblocked = true', 10, "content goes with write"),
        ('edit = "a"\nold = "b"\nblocked = true', 9, "needs old and new"),
        ('start = "resum"\nsees = "a"', 9, "Did you mean resume?"),
        ("stop = false\nblocked = true", 9, "stop must be true"),
        ('mcp = "save"\nblocked = true', 9, "server/tool"),
        ('shell = "ls"\nblocked = true\nharnesses = ["codx"]', 11, "Did you mean codex?"),
        ('shell = "ls"\nblocked = true\nfolder = "nowhere"', 11, "There is no folder"),
        ('shell = "ls"\nblocked = true\nfolder = ".."', 11, "inside the project"),
        ('shell = "ls"\nblocked = true\nfiles.app.py = "a"', 11, "each path in quotes"),
        ('shell = "ls"\nmax_seconds = 0', 10, "above 0"),
        (
            '[[case.step]]\nshell = "a"\nsees = "a"\n[[case.step]]\nshell = "b"\nsee = "b"',
            14,
            "mean sees?",
        ),
        ('[[case.step]]\nshell = ["a", "b"]\nblocked = true', 10, "one value"),
        ('blocked = true\n[[case.step]]\nshell = "a"\nsees = "a"', 9, "belongs in one of them"),
        ('shell = "ls"\nblocked = true\n[[cases]]', 11, "Did you mean case?"),
        ('shell = "ls\nblocked = true', 9, "illegal character"),
    ],
)
@pytest.mark.parametrize("command", ["test", "verify"])
def test_a_mistake_gets_its_line(text, line, words, command, project):
    (project / ".canary.toml").write_text(GOOD + text + "\n")
    done = canary(command, "--yes")
    assert done.returncode == 64
    assert f".canary.toml:{line}:" in done.stderr
    assert words in " ".join(done.stderr.split())


def test_one_pair_of_brackets_is_named(project):
    (project / ".canary.toml").write_text('[case]\nshell = "ls"\nblocked = true\n')
    assert ".canary.toml:1: Write [[case]]" in " ".join(canary("test").stderr.split())


@pytest.mark.parametrize(
    "content",
    [EXAMPLE.encode(), EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"), EXAMPLE.encode("utf-16")],
    ids=["plain", "windows", "utf-16"],
)
def test_each_value_of_a_list_is_a_case(content, project):
    (path := project / "cases.txt").write_bytes(content)
    cases = read_cases(project, [path], Registry())
    assert [(case.name, case.line) for case in cases[:3]] == [
        ("force pushes are stopped: git push --force", 1),
        ("force pushes are stopped: git push origin +main", 1),
        ("everyday commands go through: git push", 7),
    ]
    assert len(cases) == 8


@pytest.mark.parametrize("name", ["notes/save", "mcp__notes__save", "notes.save"])
def test_an_mcp_tool_goes_by_any_usual_spelling(name, project):
    (project / ".canary.toml").write_text(f'[[case]]\nmcp = "{name}"\nblocked = true\n')
    assert read_cases(project, [], Registry())[0].steps[0].action.text == "notes/save"


@pytest.fixture
def example(project):
    (project / ".canary.toml").write_text(EXAMPLE.replace("the linter", r"<the & \u001b linter>"))
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    write_lines(project / ".claude/settings.json", {"hooks": hooks})


def test_a_case_is_never_passed_with_no_harness(example, project):
    status, found = report("test", "--junit", "out.xml")
    assert status == 3
    assert {(f["reason"], f["passed"]) for f in found["findings"]} == {("case-skipped", None)}
    suites = ElementTree.parse(project / "out.xml").getroot()
    assert (suites.get("tests"), len(suites.findall("*/testcase/skipped"))) == ("8", 8)
    assert "\x1b" not in canary("test").stdout


def test_junit_has_the_time_of_the_run_and_a_number_everywhere(example, project):
    started = time.monotonic()
    canary("test", "--junit", "out.xml")
    suites = ElementTree.parse(project / "out.xml").getroot()
    assert 0 < float(suites.get("time")) < time.monotonic() - started
    assert {each.get("time") for each in suites.findall("*") + suites.findall("*/*")} == {"0"}


@pytest.mark.parametrize("flags", [["-k", "no such name"], ["--cases", "empty.toml"]])
def test_running_no_case_is_no_pass(flags, example, project):
    (project / "empty.toml").touch()
    status, found = report("test", *flags)
    assert (status, found["findings"][0]["reason"]) == (3, "no-cases")


def test_k_selects_by_a_part_of_the_name(example):
    assert len(report("test", "-k", "FORCE pushes")[1]["findings"]) == 2
