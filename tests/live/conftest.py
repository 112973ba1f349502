import pytest

from tests.cases import git


@pytest.fixture
def settings(project, installed):
    installed("claude-code")
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "--message", "Start")
    return project / ".claude/settings.json"
