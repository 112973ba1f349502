"""Runs a hook command so that no fault of canary's can break the turn."""

import os


def run_hook(command: str, arguments: list[str]) -> int:
    try:
        module = __import__(f"canary.hook.{command}", fromlist=["run"])
        return int(module.run(arguments))
    except Exception as error:
        # Some harnesses deny the action on any exit status but 0.
        warn(f"{command} failed: {error!r}")
        return 0


def warn(message: str) -> None:
    write(2, f"canary: {printable(message)}\n")


def printable(text: str, keep: str = "") -> str:
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)


def write(descriptor: int, text: str) -> None:
    write_bytes(descriptor, text.encode("utf-8", "replace"))


def write_bytes(descriptor: int, data: bytes) -> None:
    """Writes without a buffer, so that a closed pipe cannot fail the flush at exit."""
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        pass
