import ast
import re

from canary.registry.lookup import Registry
from tests.support import ROOT

MODULES = sorted((ROOT / "canary").rglob("*.py"))


def test_no_module_names_a_harness_outside_an_example():
    names = [name for h in Registry(shipped_only=True).harnesses for name in (h.id, *h.programs)]
    pattern = re.compile(rf"(?i)(?<!the )(?<!perl -)\b({'|'.join(names)})\b")
    lines = [(path.name, line) for path in MODULES for line in path.read_text().splitlines()]
    assert [each for each in lines if pattern.search(each[1]) and "  canary " not in each[1]] == []


def test_only_the_judge_gives_a_verdict_on_a_hook_that_canary_ran():
    """The others may copy a verdict, and may say that there was nothing to run."""
    places = (
        "scenarios",
        "schedule",
        "search",
        "verify",
        "fix",
        "advice",
        "guards",
        "context",
        "port",
    )
    made = []
    for path in (each for each in MODULES if each.relative_to(ROOT).parts[1] in places):
        for call in (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Call)):
            name, code = ast.unparse(call.func), ast.unparse(call)
            rules = name in ("found", "Finding", "Result") and not re.search(
                r"NO_(HOOKS|CASES)", code
            )
            patches = name == "replace" and {"verdict", "reason", "blocked"} & {
                k.arg for k in call.keywords
            }
            if rules or patches:
                made.append(f"{path.relative_to(ROOT)}:{call.lineno}")
    assert made == []


def test_every_rule_is_in_one_of_the_judges_lists():
    from canary.judge import judge

    listed = {
        rule.__name__ for rule in (*judge.RULES, *judge.STAND_IN_RULES, *judge.SENTINEL_RULES)
    }
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "canary/judge/rules").glob("*.py"))
    functions = (node for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef))
    rules = {f.name for f in functions if ast.unparse(f.returns) == "Finding | None"}
    assert {name for name in rules if name[0] != "_"} <= listed
