"""Every secret here is made up."""

import json
from pathlib import Path

import pytest

from canary.config.reading import parse_document
from canary.config.secrets import Secrets
from canary.core.findings import Report, found
from canary.core.reasons import Reason
from canary.report.junit import in_words, junit
from tests.support import canary, executable

VALUE = "madeup-7c1e9b3a55d0"


def secrets_of(settings, name="settings.json"):
    text = settings if isinstance(settings, str) else json.dumps(settings)
    return Secrets([parse_document(text.encode(), Path(name))])


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("SERVICE_TOKEN", "plainwords", "plainwords"),
        ("PGPASSWORD", "two words", "two words"),
        ("VAULT_SECRET_ID", "SOME_UPPER_WORDS", "SOME_UPPER_WORDS"),
        ("AWS_SECRET_ACCESS_KEY", "/k3Jd9s0Qx7bL2", "/k3Jd9s0Qx7bL2"),
        ("ACME", VALUE, VALUE),
        ("DATABASE_URL", "postgres://app:tiger-lily@db/main", "tiger-lily"),
        ("CHAT_WEBHOOK", "https://chat.invalid/in/T01/B02/abcdef", "in/T01/B02/abcdef"),
        ("EXPORT_HEADERS", "Authorization=Bearer abcdefgh,team=a", "abcdefgh"),
        ("DEPLOY_KEY", "first-line-of-it\nsecond-line-of-it", "second-line-of-it"),
    ],
)
def test_a_secret_in_the_environment_is_hidden(name, value, secret, monkeypatch):
    monkeypatch.setenv(name, value)
    assert Secrets().hide(f"+ notify {secret} now") == "+ notify *** now"


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"ACME": "tiger-lily-77"}},
        {"hooks": {"Stop": [{"env": {"myToken": "tiger-lily-77"}}]}},
        {"hooks": {"Stop": [{"headers": {"Authorization": "Bearer tiger-lily-77"}}]}},
        {"mcpServers": {"a": {"env": {"LICENCE": "tiger-lily-77"}}}},
        {"mcpServers": {"a": {"args": ["serve", "--api-key", "tiger-lily-77"]}}},
        {"url": "https://a.invalid/in?team=a&access_token=tiger-lily-77&b=c"},
        {"command": "notify --token tiger-lily-77"},
        {"command": "API_KEY='tiger-lily-77' notify"},
        {"command": 'curl -H "X-Api-Key: tiger-lily-77" a.invalid'},
        {"command": "curl -s -u me:tiger-lily-77 a.invalid"},
        '{"env": {"API_KEY": "tiger-lily-77"',
        "export SERVICE_TOKEN=tiger-lily-77\n",
    ],
)
def test_a_secret_in_settings_is_hidden_wherever_it_turns_up(settings):
    assert secrets_of(settings).hide("bad word tiger-lily-77.") == "bad word ***."


@pytest.mark.parametrize(
    "text",
    [
        "git clone https://{}@a.invalid/b",
        "curl https://a.invalid/hooks/{}",
        "+ curl -H 'Authorization: Bearer {}'",
        '{{\\"password\\": \\"{}\\"}}',
        "+ TOKEN={}",
    ],
)
def test_a_secret_from_elsewhere_is_known_by_its_place(text):
    assert Secrets().hide(text.format(VALUE)) == text.format("***")


def test_a_secret_is_hidden_when_it_is_cut_or_escaped(monkeypatch):
    monkeypatch.setenv("A_TOKEN", VALUE)
    monkeypatch.setenv("B_TOKEN", 'it\'s "a/b"')
    texts = [VALUE[:11], VALUE[-9:], 'it\'s \\"a/b\\"', "it%27s%20%22a%2Fb%22", "it'\\''s \"a/b\""]
    assert {Secrets().hide(text) for text in [*texts, "ghp_" + "a1" * 18]} == {"***"}


def test_harmless_values_stay(monkeypatch):
    plain = {
        "USE_TOKEN": "1",
        "SECRET_SCAN": "true",
        "MAX_THINKING_TOKENS": "100000",
        "NODE_ENV": "production",
        "AGENT_MODEL": "model-4-5-20250929",
        "TOKEN_FILE": "/run/secrets/token",
        "API_TOKEN": "${OTHER_TOKEN}",
        "GITHUB_SHA": "3f4a9b2c1d0e" * 3,
        "BASE_URL": "https://api.invalid/v1",
        "LANG": "en_US.UTF-8",
    }
    for name, value in plain.items():
        monkeypatch.setenv(name, value)
    text = f"""{json.dumps({"env": plain})} {" ".join(plain.values())}
        notify --token "$API_TOKEN" -H "Authorization: Bearer $API_TOKEN" --token --verbose
        ./secret-guard: 12: Unexpected token: newline. KeyError: 'tool_input'"""
    assert secrets_of({"env": plain}).hide(text) == text


@pytest.mark.parametrize(
    ("flags", "file", "text"),
    [
        (["claude"], ".claude/settings.local.json", f'{{"env": {{"ON": "1", "A": "{VALUE}"}}}}'),
        (
            ["kimi", "--scope", "user"],
            "~/.kimi-code/config.toml",
            f'ON = "1"\napi_key = "{VALUE}"\n',
        ),
    ],
)
def test_diffs_hide_secrets_and_files_keep_them(flags, file, text):
    path = executable(Path(file).expanduser(), text)
    for command in (
        "install --dry-run",
        "install --json",
        "uninstall --dry-run",
        "uninstall --json",
    ):
        printed = canary(*command.split(), *flags).stdout.replace("\\", "")
        assert VALUE not in printed and '"***"' in printed and '"1"' in printed
    assert path.read_text() == text


@pytest.mark.parametrize("env", [{}, {"CI": "true"}, {"GITHUB_ACTIONS": "true"}])
def test_sarif_and_logs_hide_what_the_persons_own_terminal_shows(env, project):
    executable(project / ".gemini/settings.json", json.dumps({"env": {"A": VALUE}}))
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": f"./absent-{VALUE}.sh"}]}]}
    executable(project / ".claude/settings.json", json.dumps({"hooks": hooks}))
    done = canary("doctor", "--harness", "claude", "--sarif", "out.sarif", env=env)
    assert done.returncode == 2 and (VALUE in done.stdout) == (not env)
    written = (project / "out.sarif").read_text()
    assert VALUE not in written and "absent-***.sh" in written


def test_junit_and_pytest_hide_a_secret_of_the_case(project):
    cases = executable(project / "cases.toml", f'[[case]]\nenv = {{ A = "{VALUE}" }}\n')
    extra = {"case": "one", "passed": False, "file": str(cases), "line": 1}
    finding = found(Reason.NOT_STOPPED, f"It said {VALUE}.", extra=extra)
    for text in (junit(Report([finding]), 1.0).decode(), in_words(finding)):
        assert "It said ***." in text and VALUE not in text
