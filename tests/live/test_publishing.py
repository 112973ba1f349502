import json

import pytest

from tests.cases import git
from tests.support import canary, executable

pytestmark = pytest.mark.live
MADE_UP = "madeup-7c1e9b3a55d0"


def test_a_traced_secret_stays_out_of_the_log_and_the_sarif(installed, project):
    installed("claude-code")
    git(project, "init", "--quiet")
    hook = {"type": "command", "command": "set -x; no-such-notifier $SERVICE_TOKEN"}
    executable(
        project / ".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})
    )
    flags = ["--yes", "--assume-trusted", "--show", "--sarif", "../out.sarif"]
    done = canary(
        "verify",
        "claude",
        "--no-search",
        *flags,
        env={"SERVICE_TOKEN": MADE_UP, "GITHUB_ACTIONS": "true"},
    )
    written = (project.parent / "out.sarif").read_text()
    assert "no-such-notifier ***" in done.stdout
    assert MADE_UP not in written + done.stdout + done.stderr
    (result,) = json.loads(written)["runs"][0]["results"]
    assert "no-such-notifier ***" in result["message"]["text"]
