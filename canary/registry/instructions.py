"""The form of context.toml: where a harness looks for what people write for the model."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from canary.core.folders import registries
from canary.registry.lookup import layered

FileKind = Literal["instructions", "rule", "skill", "subagent"]


class Limit(Struct, forbid_unknown_fields=True):
    of: Literal["instructions", "skill"]  # the text of the first, or the description of the second
    says: str  # what was measured, as the rest of a sentence about the harness
    fix: str


class Setting(Struct, forbid_unknown_fields=True):
    """A key in the harness's settings. A file in the home starts with ~/."""

    files: list[str] = []  # the first that has the key wins
    key: list[str] = []
    variable: str = ""  # it outranks the files


class Instructions(Struct, forbid_unknown_fields=True):
    measured_on: str = ""
    # Globs, from a folder between the project's top and the start, or with ~/ from the home.
    files: dict[FileKind, list[str]] = {}
    # How instructions in a deeper folder come: by reading a file there, or by starting there.
    nested: Literal["read", "start"] = "start"
    gives_way: dict[str, list[str]] = {}  # a file, and those beside which it is not read
    follows_imports_in: list[str] = []  # globs for the names of files whose @path it follows
    more_names: Setting = field(default_factory=Setting)  # further names of instruction files
    passes_on_names: bool = (
        False  # the launch lacks those settings, and gets the names as an option
    )
    model: Setting = field(default_factory=Setting)
    has_a_default_model: bool = False  # a launch that names none gets the harness's own
    untried: dict[FileKind, str] = {}  # why a launch shows nothing of these
    to_read: str = ""  # how to make it read the instructions in {path}
    limits: list[Limit] = []


def load_instructions(harness_id: str) -> Instructions:
    return layered((Path(each, harness_id, "context.toml") for each in registries()), Instructions)
