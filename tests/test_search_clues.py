"""What the search makes of a hook's own text, with no harness."""

import re
from pathlib import Path

import pytest

from canary.scripts.literals import UNKNOWN, literals_in
from canary.search.examples import examples_of
from canary.search.triggers import Trigger, shrunk
from canary.session.plan import Action
from canary.session.scene import Scene
from canary.verify.recording import not_yet_in, with_cases


@pytest.mark.parametrize(
    "pattern",
    [
        r"\bgit\s+push\b.*(--force|-f)\b",
        r"^(npm|yarn) (i|add)\s",
        r"AKIA[0-9A-Z]{16}",
        r"\.env(?!\.sample)$",
        r"rm\s+-[a-z]*r[^\s]*\s+/",
        r"(?i)drop\s+(table|database)\s+\w+",
    ],
)
def test_an_example_matches_its_expression(pattern):
    examples = examples_of(pattern)
    assert examples and all(re.search(pattern, each) for each in examples)


@pytest.mark.parametrize(
    ("written", "first"),
    [
        ("*.py", ["canary_new.py"]),
        ("**/*.{test,spec}.ts", ["canary_new.test.ts", "canary_new.spec.ts"]),
        ("*git reset --hard*", ["git reset --hard"]),
        (r"push\|commit", ["push", "commit"]),
        ("git[[:space:]]+stash", ["git stash"]),
        ("print(", ["print("]),
        ("(((", ["((("]),
    ],
)
def test_globs_and_greps_own_dialect(written, first):
    assert examples_of(written)[: len(first)] == first


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", 'x=$(jq -r .key)\nif echo "$x" | grep "needle"; then echo "Said"; fi'),
        ("a.sh", 'case "$x" in needle) echo Said;; esac'),
        ("a.sh", 'python3 -c \'if "needle" in x: print("Said")\''),
        ("a.py", 'if x["key"].startswith(("needle",)):\n    print("Said")'),
        ("a.js", 'if (/needle/.test(x["key"])) console.log("Said");'),
        ("a.ts", 'const l: string[] = ["needle"]; console.error(`Said`);'),
        ("hook", '#!/usr/bin/env python3\nif x == "needle": print("Said")'),
        ("r.json", '[{"words": ["needle"], "reason": "Said"}]'),
        ("r.yaml", "rules:\n  - pattern: needle\n    message: Said\n"),
        ("r.md", "---\npattern: needle\n---\nSaid\n"),
        ("r.txt", "# Said\nneedle\n"),
    ],
)
def test_what_is_tested_for_is_told_from_what_is_printed(name, text):
    tested = [each.text for each in literals_in(Path(name), text) if each.use == "tested"]
    assert tested == ["needle"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", 'dir="$ROOT/.agent"; [ -f "${dir}/plan.md" ]'),
        ("a.py", 'folder = root / ".agent"\nopen(folder / "plan.md")'),
        ("a.js", 'fs.existsSync(path.join(root, ".agent", "plan.md"))'),
    ],
)
def test_a_path_is_put_together_from_its_parts(name, text):
    assert f"{UNKNOWN}/.agent/plan.md" in [each.text for each in literals_in(Path(name), text)]


def test_a_trigger_loses_all_that_the_hook_does_not_need():
    files = {Path(f"/p/{n}.txt"): "one\ntwo\nthree\n" for n in range(9)}
    trigger = Trigger(Action("stop"), Scene(files, failing=("pytest", "tsc"), branch="main"))

    def holds(each):
        return "two" in each.scene.files.get(Path("/p/4.txt"), "") and "tsc" in each.scene.failing

    written = shrunk(trigger, holds).written(Path("/p"))
    assert written == {"stop": True, "files": {"4.txt": "two\n"}, "failing": ["tsc"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_case_is_recorded_once_in_the_files_own_encoding(encoding, project):
    (file := project / ".canary.toml").write_text("# Mine", encoding)
    tables = [{"stop": True, "files": {"a b": '"\n'}, "sees": ["é"], "harnesses": ["codex"]}]
    assert not_yet_in(file, tables) == tables
    file.write_bytes(with_cases(file.read_bytes(), tables, file))
    assert file.read_text(encoding).startswith("# Mine\n\n[[case]]\n")
    assert not_yet_in(file, tables) == []
