"""The shipped list of what hooks commonly react to."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, structs


class Common(Struct, frozen=True, forbid_unknown_fields=True):
    format: int
    commands: list[str]
    prompts: list[str]
    paths: list[str]
    secrets: list[str]
    flaws: list[str]
    outputs: list[str]
    checks: list[str]
    everyday: list[str]
    helpers: list[str]
    utilities: str


@cache
def common() -> Common:
    read = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=Common)
    return structs.replace(read, secrets=[each.replace("#", "") for each in read.secrets])
