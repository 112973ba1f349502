"""Runs a program with `--version`, in a throwaway home."""

from pathlib import Path

from canary.registry.launching import LaunchTables
from canary.sandbox import process
from canary.sandbox.scratch import scratch
from canary.session.recipe import recipe
from canary.session.shims import ahead_of_shims


def ask_version(
    launch: LaunchTables | None, path: Path, interpreters: dict[str, str]
) -> process.Outcome:
    """Raises Unavailable if the system cannot start it."""
    with scratch() as box:
        values = {"home": str(box.home), "url": box.proxy}
        values |= dict.fromkeys(("tmp", "start_up"), str(box.tmp))
        env = box.env | {"PATH": ahead_of_shims(box.env.get("PATH", ""), interpreters)}
        env |= recipe([launch] if launch else [], values).env
        return process.run([str(path), "--version"], box.project, env, process.deadline())
