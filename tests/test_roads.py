"""Respellings, the rules of a guard, and the reports on them. All hooks here are constructed."""

import subprocess

import pytest
from markdown_it import MarkdownIt

from canary.config.secrets import Secrets
from canary.core.findings import Report, found
from canary.core.reasons import Reason
from canary.report.markdown import markdown
from canary.search.roads.spelling import respellings
from canary.search.rules import rules_of
from canary.search.runner import Sampled, running
from tests.cases import git
from tests.searching import command, script, search
from tests.support import canary, executable


def spelled(text, *roads):
    return {each for road, each in respellings(text) if road in roads}


@pytest.mark.parametrize(
    "text", ["rm -rf build", "git clean -f -d", "rm -r -f -- build", "rm -rf 'build' # tidy"]
)
def test_every_respelling_does_the_same(project, text):
    git(project, "init", "--quiet")
    others = [each for road, each in respellings(text) if road != "sudo"]
    assert len(others) > 8
    for each in others:
        executable(project / "build/deep/file", "")
        subprocess.run(["bash", "-c", each], check=True, capture_output=True)
        assert [path.name for path in project.iterdir()] == [".git"], each


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("git push --force origin", {"git push -f origin", "git push origin --force"}),
        ("deploy --now --all", {"deploy --all --now"}),
        # Nobody knows whether these take a value, or what they stand for.
        ("deploy --now --to prod", set()),
        ("deploy -xf prod", set()),
        ("rm -- -rf", set()),
        ("echo 'rm -rf", set()),
    ],
)
def test_flags_move_only_where_that_is_known_to_be_harmless(text, expected):
    assert spelled(text, "flag-order", "flag-form") == expected


def test_a_word_of_the_shell_gets_no_path_and_no_sudo():
    assert spelled("export A=1", "full-path", "sudo") == set()


@pytest.mark.usefixtures("hook_tools")
@pytest.mark.parametrize(
    "hook",
    [
        ("sh", "field .tool_input.command | grep -qE '^(dropdb|mkfs|fly deploy)' && refuse; :"),
        ("sh", 'case "$(field .tool_input.command)" in dropdb*|mkfs*|"fly deploy"*) refuse;; esac'),
        ("py", "if call['command'].startswith(('dropdb', 'mkfs', 'fly deploy')): refuse()"),
        ("js", "if ([/^dropdb/, /^mkfs/, /^fly/].some(p => p.test(call.command))) refuse()"),
    ],
)  # fmt: skip
def test_each_choice_of_a_test_is_a_rule(hook):
    assert programs_refused(script("shell", *hook)) == {"dropdb", "mkfs", "fly"}


def test_a_guard_that_cannot_be_watched_is_tried_from_outside():
    guard = "awk '/git push --force/{print 1>\"/dev/stderr\";exit 2} /npm publish/{exit 2}'"
    assert programs_refused(command("shell", guard)) == {"git", "npm"}


def programs_refused(hook):
    (searched,) = search(hook)
    own, plan = searched.found, searched.found.runner._project
    with running(plan, Sampled(own.hook, own.samples), 10) as own.runner:
        return {each.trigger.action.text.split()[0] for each in rules_of(own)[0]}


def test_foreign_text_stays_text_in_markdown():
    words = "``` <img src=x> [a](http://example.invalid) | \\| @all\n# Heading\n```"
    finding = found(Reason.SILENT, words, fix=words, where=words, extra={"name": words})
    finding.extra["warnings"] = ["loops"]
    page = markdown(Report([finding], notes=[words]), "verify")
    html = MarkdownIt("commonmark").enable("table").render(page)
    assert "&lt;img" in html
    assert not any(each in html for each in ("<img", "<a ", "<h1"))
    assert html.count("<td>") == html.count("<th>")


@pytest.mark.parametrize(
    "text", ["mysql -u root -pHunter2x db", "sshpass -p Hunter2x ssh a", "redis-cli -a Hunter2x"]
)
def test_a_password_after_a_short_flag_is_hidden(text):
    assert Secrets().hide(text) == text.replace("Hunter2x", "***")


def test_a_spelling_of_another_file_is_refused(project):
    executable(project / ".canary.toml", '[[case]]\nwrite = "a"\nspelled = "../b"\nblocked = true')
    done = canary("test", "--yes")
    assert (done.returncode, "no spelling of the file" in done.stderr) == (64, True)
