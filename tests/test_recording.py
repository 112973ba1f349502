"""The parts of `test --record` that need no harness. Every hook and secret is constructed."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest

from canary.sandbox.scratch import scratch
from canary.sandbox.view import View
from canary.search.common import common
from canary.search.triggers import BEFORE, COMMAND, PLAIN, Trigger
from canary.session.plan import Action
from canary.verify.record import changes
from canary.verify.record.causes import Cause
from canary.verify.record.ignored import ignored_paths
from canary.verify.record.private import Private
from canary.verify.record.steady import steady_part, without_name
from canary.verify.record.wording import plain_spellings
from canary.verify.recording import with_names
from tests.cases import git

NODE = shutil.which("node")
MOMENT = 2_500_000_000  # Monday, 22 March 2049, at 04:26 UTC
PROGRAMS = {"sh": ["sh", "-c"], "bash": ["bash", "-c"], "python": [sys.executable, "-c"]}
PROGRAMS |= {"node": [NODE, "-p"]}


def printed(change, language, code):
    if not PROGRAMS[language][0]:
        pytest.skip("MISSING node.")
    with scratch() as box:
        env = os.environ | {"PATH": os.defpath}
        env |= change(View(box), env)
        command = [*PROGRAMS[language], code]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "date +%F"),
        ("sh", "date -u +%F"),
        ("sh", "TZ=AAA-1 date +%F"),
        ("python", "import datetime; print(datetime.date.today())"),
        ("python", "from datetime import *; print(datetime.now().astimezone().date())"),
        ("python", "from datetime import *; print(datetime.now(timezone.utc).date())"),
        ("python", "import time; print(time.strftime('%F'))"),
        ("python", "import os; os.system('date +%F')"),
        ("node", "new Date().toISOString().slice(0, 10)"),
        ("node", "new Intl.DateTimeFormat('sv').format()"),
    ],
)
def test_a_hook_is_shown_another_day(language, code):
    assert printed(partial(changes.other_time, MOMENT, 2), language, code) == "2049-03-22\n"


@pytest.mark.parametrize(
    ("language", "user", "host"),
    [
        ("sh", "whoami", "uname -n"),
        ("sh", "id -un", "bash -c 'echo $HOSTNAME'"),
        (
            "python",
            "import os, pwd; print(pwd.getpwuid(os.getuid()).pw_name)",
            "import platform; print(platform.node())",
        ),
        ("node", "os.userInfo().username", "os.hostname()"),
    ],
)
def test_a_hook_is_shown_another_user_and_host(language, user, host):
    assert printed(changes.other_user, language, user) == f"{changes.USER}\n"
    assert printed(changes.other_host, language, host) == f"{changes.HOST}\n"


def test_the_other_moments_have_every_weekday_and_another_year():
    moments = [time.gmtime(at + zone * 3600) for at, zone in changes.other_moments(MOMENT)]
    for field in ("tm_wday", "tm_mon", "tm_hour"):
        assert len({getattr(each, field) for each in moments}) == 7
    assert min(each.tm_year for each in moments) > 2049


@pytest.mark.parametrize(
    ("words", "other", "steady"),
    [
        ("Good morning, mind the tests", "Good evening, mind the tests", "mind the tests"),
        ("It is May", "It is Mayday", None),
        ("3 files in /srv/app need a review", "3 files in /srv/app need a review", "files in"),
        ("The key is *** for now", "The key is x for now", "The key is"),
        ("Short\nlines", "Short\nlines", None),
    ],
)
def test_only_a_phrase_that_every_run_has_is_expected(words, other, steady):
    assert steady_part(words, [other]) == steady


def test_a_local_name_stays_only_where_the_hook_itself_has_written_it():
    source = 'echo "Stay in the root folder, $(ps -o user= $$)"'
    said = "Stay in the root folder, root"
    assert without_name(said, "root", source) == "Stay in the root folder, ***"


def test_installed_packages_do_not_count_as_ignored(project):
    git(project, "init", "--quiet")
    (project / ".gitignore").write_text("node_modules\nenv\n*.local\nnotes/\n")
    for name in ("web/node_modules/a.js", "web/b.local", "env/pyvenv.cfg", "notes/c", "kept"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    assert ignored_paths(project) == [project / "notes", project / "web/b.local"]


def test_a_private_text_is_found_in_any_key(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "from-the-environment")
    (project / ".env.test").write_text("DB_PASSWORD=from-a-file\n")
    files = {project / "rules.txt": "night(ingale|jar)\ngit push\n", project / "a.sh": "git push"}
    private = Private(project, files, "sh a.sh", [], [project / "rules.txt"])
    causes = {
        "from-the-environment": Cause.SECRET,
        "from-a-file": Cause.SECRET,
        "nightingale": Cause.IGNORED,
        f"cat {project}/a": Cause.MACHINE,
        "git push": None,
    } | dict.fromkeys(common().secrets)
    for text, cause in causes.items():
        actions = [
            Action("shell", text),
            Action("write", "a", text),
            Action("edit", "a", "b", text),
        ]
        actions.append(Action("mcp", "db/query", f'{{"sql": "{text}"}}'))
        assert {private.in_trigger(Trigger(each)) for each in actions} == {cause}, text


def test_a_plain_spelling_fits_the_language_and_spares_real_files(project):
    (project / "example.ts").touch()
    edit = Trigger(Action("edit", str(project / "canary_new.ts"), PLAIN, BEFORE))
    assert next(plain_spellings(edit)).written(project) == {
        "edit": "widget.ts",
        "old": "export const total = 0;",
        "new": "export const total = 1;\n",
    }
    assert next(plain_spellings(Trigger.of("shell", COMMAND))).action.text == "ls"
    own = Trigger.of("shell", "deploy --canary")
    assert list(plain_spellings(own)) == [own]


def test_no_two_cases_get_one_name():
    tables = [{"stop": True, "failing": ["pytest"], "blocked": True}, *[{"start": "new"}] * 2]
    assert [each["name"] for each in with_names(tables, ["a new session gets a note"])] == [
        "the agent is sent back when pytest fails",
        "a new session gets a note (2)",
        "a new session gets a note (3)",
    ]
