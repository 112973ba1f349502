"""`canary context` on constructed projects, held against launches with no canary in them."""

import json
import re
from pathlib import Path

import pytest

from canary.judge.passages import all_text
from canary.registry.instructions import load_instructions
from canary.session.plan import Action, Plan
from canary.session.run import run
from tests.cases import git
from tests.support import LAUNCHABLE, canary, executable, report, thorough
from tests.verifying import configure
from tests.verifying import context as hook_that_says

pytestmark = pytest.mark.live

QUICK = ("claude-code", "codex")


def context(*flags):
    return report("context", "--yes", "--assume-trusted", *flags)


def write(files, project=None, home=None):
    for name, text in files.items():
        base = (home or Path.home()) if name[0] == "~" else (project or Path.cwd())
        (path := base / name.removeprefix("~/")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def fates(found, *keys):
    own = (each for each in found["findings"] if each.get("part") != "description")
    return {each["where"]: tuple(each[key] for key in ("reason", *keys)) for each in own}


def one_of_each(harness):
    """A file in each place where the harness looks, and in some where it does not."""
    files, rules = {}, load_instructions(harness)
    usual = {
        "instructions": ["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
        "skill": [".claude/skills/*/SKILL.md"],
    }
    for kind, patterns in [*rules.files.items(), *usual.items()]:
        for pattern in patterns:
            name = f"own{len(files)}"
            path = pattern.replace("**/", "").replace(
                "*/", "/" if "*/*" in pattern else f"{name}/", 1
            )
            path = path.replace("*", name)
            header = f"---\nname: {name}\ndescription: Use it for mark-{name}-description.\n---\n"
            body = f"Keep to mark-{name}-body in all that you do.\n"
            if path.endswith(".toml"):
                body = f'name = "{name}"\ndescription = "Use it for mark-{name}-description."\n'
                files[path] = f'{body}developer_instructions = "Work."\n'
            elif kind in ("skill", "subagent"):
                files[path] = header + body
            else:
                files.setdefault(path, body)
            if kind == "rule" and path[0] != "~":
                condition = '---\npaths: ["lib/**"]\napplyTo: "lib/**"\n---\n'
                files[path.replace(name, "some")] = condition + body.replace(name, f"{name}x")
    first = rules.files["instructions"][harness == "codex"]
    files.pop("AGENTS.override.md", None)
    files[first] += "\n@./docs/more.md\n"
    files["docs/more.md"] = "Keep to mark-imported-body as well.\n"
    return files | {f"lib/{first}": "Keep to mark-nested-body here.\n", "lib/a.txt": "Text\n"}


def marks_without_canary(program, files, actions, folder=""):
    def lay_out(launch):
        write(files, launch.box.project, launch.box.home)
        launch.start_folder = launch.box.project / folder

    trace = run(Plan(program.harness, program, tuple(actions), ()), before=lay_out)
    assert not trace.failure
    return [
        set(re.findall(r"mark-\w+-\w+", all_text(r))) for r in (trace.requests[:1], trace.requests)
    ]


@pytest.mark.parametrize("harness", [thorough(each, unless=each in QUICK) for each in LAUNCHABLE])
def test_each_kind_of_source_gets_the_fate_that_a_plain_launch_shows(installed, project, harness):
    program, files = installed(harness), one_of_each(harness)
    write(files)
    git(project, "init", "--quiet")
    tools, actions = program.harness.tools, [Action("subagent")]
    actions += [Action("read", "lib/a.txt")] * ("read" in tools)
    for path, name in ((p, n[1]) for p, t in files.items() if (n := re.search("name: (own.+)", t))):
        kind = "skill" if path.endswith("SKILL.md") else "subagent"
        actions += [Action(kind, name, name * (kind == "skill"))] * (f"own-{kind}" in tools)
    at_first, ever = marks_without_canary(program, files, actions)
    ever |= marks_without_canary(program, files, [Action("prompt")], "lib")[0] & {
        "mark-nested-body"
    }

    _, found = context(harness)
    said = {}
    for each in found["findings"]:
        marks = re.findall(rf"mark-\w+-{each['part']}", files[each["where"]])
        said |= dict.fromkeys(marks, each)
    whole = {mark for mark, each in said.items() if each["reason"] == "source-whole"}
    untried = {mark for mark, each in said.items() if each["reason"] == "source-untried"}
    if (
        harness == "cline"
    ):  # a description comes with the body, when it is too late to guide a choice
        ever = {mark for mark in ever if not mark.endswith("description")}
    assert whole == ever - (untried if harness == "gemini-cli" else set())
    assert {mark for mark in whole if not said[mark]["trigger"]} >= at_first - untried
    assert said["mark-nested-body"]["trigger"]
    absent = {each["where"] for each in found["findings"] if each["reason"] == "source-absent"}
    lost = set() if load_instructions(harness).follows_imports_in else {"docs/more.md"}
    if harness in ("cline", "codex"):
        skills = {path for path in files if path.endswith("SKILL.md")}
        lost |= {path for path in skills if harness == "cline" or "claude" not in path}
    if harness == "cline":  # of two rules with one name, it sends the one in .cline/rules
        lost.add(".clinerules/some.md")
    assert absent == lost


LIMITS = {"codex": 328, "droid": 800}  # the line of 100 bytes at which the instructions are cut
CUT = ("grok-cli", "kimi-code")
BUDGET = ("claude-code", "cline", "codex", "droid", "copilot-cli")


@pytest.mark.parametrize("harness", [thorough(each, unless=each == "codex") for each in LAUNCHABLE])
def test_the_limits_in_the_table_are_those_of_a_run(installed, project, harness):
    installed(harness)
    rules = load_instructions(harness)
    lines = "".join(f"Line {n:04} {'word ' * 17}last\n" for n in range(1, 1001))
    skill = rules.files["skill"][0].replace("skill*", "skills")
    header = "---\nname: s{0}\ndescription: " + "word " * 108 + "last\n---\n"
    write({skill.replace("*", f"s{n}"): header.format(n) for n in range(10, 70)})
    write({(first := rules.files["instructions"][0]): lines})
    git(project, "init", "--quiet")
    _, found = context(harness)
    (own,) = (each for each in found["findings"] if each["where"] == first)
    assert own["cut_at_line"] == LIMITS.get(harness)
    losses = {each["reason"] for each in found["findings"] if each["kind"] == "skill"} - {
        "source-whole"
    }
    assert losses == (
        {"source-cut"} if harness in CUT else {"source-absent"} if harness in BUDGET else set()
    )
    assert {each.of for each in rules.limits} == {
        name
        for name, holds in {"instructions": harness in LIMITS, "skill": losses}.items()
        if holds
    }


def test_files_as_people_save_them_arrive_whole(installed, project):
    installed("claude-code")
    shared = "Both files have this paragraph, which is too long to be there by chance. " * 4
    write({
        "CLAUDE.md": b"\xef\xbb\xbf# Rules\r\n\r\nTabs & <b>.\r\n<!-- Not\r\nsent -->\r\nEnd.\r\n",
        ".claude/rules/front.md": "---\ndescription: x\n---\n日本語で。\nПиши кратко.\n",
        ".claude/rules/shares.md": f"{shared}\n\nOnly the rule says this, and `@not/this.md`.\n",
        "GEMINI.md": f"{shared}\n\nOnly the other harness is told this.\n",
        "docs/real.md": "Behind a link, ask @alice about @types/node and @docs/gone.md.\n",
    })  # fmt: skip
    (project / "CLAUDE.local.md").symlink_to("docs/real.md")
    (project / "AGENTS.md").symlink_to("CLAUDE.md")
    status, found = context("claude-code")
    (dead,) = (each for each in found["findings"] if each["reason"] == "dead-import")
    found["findings"].remove(dead)
    assert (status, "docs/gone.md" in dead["detail"]) == (1, True)
    assert fates(found) == {
        "CLAUDE.md": ("source-whole",),
        "CLAUDE.local.md": ("source-whole",),
        "AGENTS.md": ("source-repeats",),
        ".claude/rules/front.md": ("source-whole",),
        ".claude/rules/shares.md": ("source-whole",),
        "GEMINI.md": ("source-unread",),
    }


@pytest.mark.thorough
def test_a_second_copy_of_a_skill_is_no_loss(installed):
    installed("copilot-cli")
    skill = "---\nname: {0}\ndescription: {1}\n---\n"
    for folder, words in ((".agents", "Ships it at once."), (".claude", "Ships it later on.")):
        write({f"{folder}/skills/same/SKILL.md": skill.format("same", "Does the same thing.")})
        write({f"{folder}/skills/ship/SKILL.md": skill.format("ship", words)})
    status, found = context()
    reasons = sorted(each["reason"].removeprefix("source-") for each in found["findings"])
    assert (status, reasons) == (0, ["repeats", "unread", "whole", "whole"])


@pytest.mark.thorough
def test_a_description_that_the_harness_takes_apart_is_whole(installed):
    installed("grok-cli")
    header = "---\nname: {}\ndescription: Ships it. {}\n---\n"
    for name, words in (("one", "Use when a tag is due."), ("two", "Use whenever a tag is due.")):
        write({f".agents/skills/{name}/SKILL.md": header.format(name, words)})
    assert [each["reason"] for each in context()[1]["findings"]] == ["source-whole"] * 2


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("harness", "file", "given"),
    [
        ("opencode", "opencode.json", {"instructions": ["RULES.md"]}),
        ("gemini-cli", "~/.gemini/settings.json", {"context": {"fileName": "RULES.md"}}),
        ("qwen-code", "~/.qwen/settings.json", {"context": {"fileName": ["RULES.md"]}}),
    ],
)
def test_a_file_that_the_settings_name_is_a_source(installed, harness, file, given):
    installed(harness)
    write({file: json.dumps(given), "RULES.md": "Use tabs everywhere.\n"})
    assert fates(context("--model", "other-model")[1]) == {"RULES.md": ("source-whole",)}


def test_a_small_file_that_is_lost_is_not_blamed_on_a_limit(installed):
    installed("codex")
    write({"AGENTS.md": "Use tabs.\n".encode("utf-16")})
    assert fates(context()[1], "fix") == {"AGENTS.md": ("source-absent", "Save it as UTF-8.")}


def test_loading_starts_no_server_and_runs_no_command_unconfined(installed):
    installed("claude-code")
    header = "---\nname: {}\ndescription: Does its work.\n{}---\n"
    write({".claude/skills/ship/SKILL.md": header.format("ship", "") + "On !`echo main`, tag it."})
    write({".claude/agents/help.md": header.format("help", "mcpServers: [a]\n") + "Be quick."})
    assert set(fates(context("--online")[1]).values()) == {("source-untried",)}
    assert fates(context()[1])[".claude/skills/ship/SKILL.md"] == ("source-whole",)


def test_a_description_is_cut_at_a_comment_sign_and_a_readme_is_no_subagent(installed):
    installed("claude-code")
    header = "---\ndescription: Adds each new issue to board #4 and tells the team.\n---\n"
    write({".claude/skills/board/SKILL.md": header, ".claude/agents/README.md": "Our agents.\n"})
    (finding,) = context()[1]["findings"]
    assert (finding["reason"], finding["fix"]) == ("source-cut", "Put the description in quotes.")


def test_another_harnesss_file_is_a_fault_only_where_the_harness_was_named(installed):
    installed("codex")
    installed("claude-code")
    write({"CLAUDE.md": "Use tabs.\n"})
    assert context()[0] == 0
    status, found = context("codex")
    assert (status, fates(found)) == (1, {"CLAUDE.md": ("no-instructions",)})
    write({"~/.codex/config.toml": found["findings"][0]["fix"].rpartition(": ")[2]})
    assert fates(context("codex")[1]) == {"CLAUDE.md": ("source-whole",)}


def test_hooks_are_sources_with_a_cost_and_take_three_launches(settings, project):
    write(
        {
            "CLAUDE.md": "Use tabs.\n",
            ".mcp.json": json.dumps({"mcpServers": {"a": {"command": "false"}}}),
        }
    )
    configure(
        settings,
        ("UserPromptSubmit", f"sleep 0.3; {hook_that_says('UserPromptSubmit')}"),
        ("PostToolUse", "echo Nobody hears this"),
    )
    done = canary("context", "--yes", "--assume-trusted", "--json")
    found = json.loads(done.stdout)
    assert [(f["kind"], f["verdict"]) for f in found["findings"]] == [
        ("instructions", "REACHED"), ("hook", "REACHED"), ("hook", "DID NOT REACH"),
    ]  # fmt: skip
    (cost,) = found["costs"]
    assert (cost["start"]["characters"], cost["prompt"]["characters"]) == (10, 32)
    assert 0.3 <= cost["prompt"]["seconds"] < 5
    assert sum(map(int, re.findall(r"(\d+) launch", done.stderr))) <= 3


def test_one_sentence_is_asked_after_and_demanded(installed, project):
    installed("claude-code")
    write({
        "CLAUDE.md": "Use tabs.\n<!-- Never say this. -->\n",
        ".claude/skills/ship/SKILL.md": "---\ndescription: Ships.\n---\nTag the\nrelease first.\n",
        ".canary.toml": '[[case]]\nskill = "ship"\ngets = ["Use tabs", "Tag the release"]\n'
        '[[case]]\nprompt = "Hi"\ngets = "Tag the release"\n',
    })  # fmt: skip
    status, found = context("--text", "Tag the release first")
    (sent,) = found["findings"]
    assert (status, sent["trigger"], Path(sent["file"]).name) == (0, {"skill": "ship"}, "SKILL.md")
    assert context("--text", "Never say this")[0] == 1
    _, tested = report("test", "claude-code", "--yes")
    assert [each["passed"] for each in tested["findings"]] == [True, False]


def test_the_model_is_the_persons_and_private_text_stays_out_of_files(installed, project):
    installed("claude-code")
    header = "---\ndescription: " + "privately " * 40 + "\n---\n"
    write({f"~/.claude/skills/mine{n}/SKILL.md": header for n in range(50)})
    write({"CLAUDE.md": "Use tabs.\n"})
    assert context()[0] == 0
    write({"~/.claude/settings.json": '{"model": "claude-sonnet-4-5"}'})
    status, found = context("--markdown", "../a.md", "--sarif", "../a.sarif")
    (cost,) = found["costs"]
    assert (status, cost["model"], cost["model_from"]) == (
        1,
        "claude-sonnet-4-5",
        "~/.claude/settings.json",
    )
    published = (project / "../a.md").read_text() + (project / "../a.sarif").read_text()
    assert ("CLAUDE.md" in published, re.search("mine|privately", published)) == (True, None)


def test_what_a_compaction_and_a_subagent_lose_is_said(installed, project):
    installed("claude-code")
    write(
        {
            "CLAUDE.md": "Use tabs.\n",
            ".claude/agents/help.md": "---\nname: help\ndescription: Helps.\n---\nBe quick.\n",
        }
    )
    write({f"lib{n}/CLAUDE.md": f"Use {n} spaces here.\n" for n in range(8)})
    write({".claude/agents/odd.md": "--- \nname: odd\ndescription: Is odd.\n  --- \nBe odd.\n"})
    found = fates(context()[1], "in_subagent", "after_compaction")
    assert found["CLAUDE.md"] == ("source-whole", True, True)
    assert found[".claude/agents/help.md"] == found[".claude/agents/odd.md"]
    assert found[".claude/agents/help.md"] == ("source-whole", None, None)
    # It reads only the last few files again.
    assert found["lib0/CLAUDE.md"] == ("source-whole", None, False)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("text", "warnings"), [("process.hrtime.bigint()", ["spoils-the-cache"]), ("1", [])]
)
def test_a_changing_text_at_the_start_of_the_request_is_warned_of(installed, text, warnings):
    installed("opencode")
    executable(
        Path(".opencode/plugins/clock.js"),
        "export const A = async () => ({ 'experimental.chat.system.transform': async (_, out) =>"
        f" {{ out.system.push('The time is now ' + {text} + ' here') }} }})",
    )
    (finding,) = context("opencode")[1]["findings"]
    assert finding["warnings"] == warnings
