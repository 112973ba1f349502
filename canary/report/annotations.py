"""A report as GitHub Actions workflow commands, which annotate the lines of a pull request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from canary.report.located import Located

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def on_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def commands_stopped(*, err: bool = False) -> Iterator[None]:
    """The runner takes nothing that is printed meanwhile for a command."""
    token = os.urandom(16).hex()
    if on_actions():
        click.echo(f"::stop-commands::{token}", err=err)
    try:
        yield
    finally:
        if on_actions():
            click.echo(f"::{token}::", err=err)


def inert_json(text: str) -> str:
    """No line of JSON starts with `::`, but the runner obeys `##[` anywhere in a line."""
    return text.replace("##[", "#\\u0023[")


def annotation(located: Located, workspace: Path) -> str:
    properties = {"title": f"canary: {located.code}"}
    message = located.message
    if inside := located.path_from(workspace):
        properties = {"file": inside, "line": str(located.line)} | properties
    elif located.file:
        message = f"{located.file}:{located.line}: {message}"
    stated = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    return f"::{_COMMANDS[located.level]} {stated}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
