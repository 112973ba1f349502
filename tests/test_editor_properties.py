"""Whatever a settings file looks like, uninstall gives back its bytes."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from canary.config.reading import parse_document
from canary.install.editors import editor
from canary.registry.lookup import Registry

REGISTRY = Registry(shipped_only=True)
seeded = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
EVENTS = ["SessionStart", "Stop", "PostToolUse"]
GAPS = ["", "", " ", "\n", "\n  ", "\n\t", "\n\n    ", " // a, }\n", " /* ] , */ ", "\n// ü\n  "]
words = st.text(alphabet='ab"\\/,}é', max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
groups = st.lists(st.just({"hooks": [{"type": "command", "command": "mine"}]}), max_size=2)
documents = st.fixed_dictionaries(
    {},
    optional={"a": values, "hooks": st.dictionaries(st.sampled_from(EVENTS), groups), "z": values},
)


@st.composite
def json_files(draw):
    def gap():
        return draw(st.sampled_from(GAPS))

    def spell(value):
        if isinstance(value, dict):
            parts = [
                f"{gap()}{json.dumps(k)}{gap()}:{gap()}{spell(v)}{gap()}" for k, v in value.items()
            ]
        elif isinstance(value, list):
            parts = [f"{gap()}{spell(item)}{gap()}" for item in value]
        else:
            return json.dumps(value, ensure_ascii=False)
        inside = ",".join(parts) + ("," if parts and draw(st.booleans()) else "") + gap()
        return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"

    return gap() + (spell(draw(documents)) if draw(st.integers(0, 9)) else "") + gap()


TOML_PARTS = [
    "# note\n",
    "\n",
    '[[hooks]]\nevent = "Stop"\ncommand = "mine" # x\n',
    "[t{n}]\n  k = [1,\n 2]\n",
]


@st.composite
def toml_files(draw):
    opening = draw(
        st.sampled_from(["", "a = 1\n", "hooks = []\n", 'hooks = [{event="Stop", command="c"}]\n'])
    )
    parts = draw(st.lists(st.sampled_from(TOML_PARTS), max_size=4))
    parts = [p for p in parts if not (opening.startswith("hooks") and p.startswith("[[hooks"))]
    text = opening + "".join(part.replace("{n}", str(n)) for n, part in enumerate(parts))
    return text.rstrip("\n") if draw(st.booleans()) else text


def round_trip(name, path, text, newline, encoding):
    harness, content = REGISTRY.find(name), text.replace("\n", newline).encode(encoding)
    path.write_bytes(content)
    file = editor(harness, harness.config.probe_file, path)
    added = [*EVENTS, "Stop"]
    for event in added:
        file.add(event, "echo 'a \"b\"'", harness.config.handler)
    assert sorted(event.lower() for event, _ in file.lines()) == sorted(map(str.lower, added))
    old, new = (parse_document(each, path).data or {} for each in (content, file.content))
    assert all(new[key] == value for key, value in old.items() if key != "hooks")
    path.write_bytes(file.content)
    file = editor(harness, harness.config.probe_file, path)
    file.remove(force=False)
    assert file.content == content
    return old, new


@pytest.mark.parametrize(
    ("name", "file"), [("gemini-cli", "settings.json"), ("cursor", "hooks.json")]
)
@seeded
@given(
    json_files(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_json(name, file, text, newline, encoding):
    old, new = round_trip(name, Path(file), text, newline, encoding)
    for event, mine in old.get("hooks", {}).items():
        assert new["hooks"][event][: len(mine)] == mine


@seeded
@given(toml_files(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_toml(text, newline, encoding):
    old, new = round_trip("kimi-code", Path("config.toml"), text, newline, encoding)
    assert new["hooks"][: len(old.get("hooks", []))] == old.get("hooks", [])
