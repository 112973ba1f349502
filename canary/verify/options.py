"""What the person chose for one run of `verify`, `test` or `fix`."""

from dataclasses import dataclass

from canary.base.errors import UsageError


@dataclass(frozen=True)
class VerifyOptions:
    scopes: tuple[str, ...]
    assume_trusted: bool
    limit: float
    sandbox: bool
    offline: bool
    show: bool
    search: bool = False
    every_answer: bool = False  # also play the kinds of answer that the default actions get
    remembers: bool = False  # takes triggers from the cache, and keeps them there
    select: str = ""  # a part of the event, name or command of the hooks to take


def is_offline(offline: bool | None, *, sandbox: bool) -> bool:
    """Unless it is stated, a sandbox has no network."""
    if offline and not sandbox:
        raise UsageError("--offline needs the sandbox, so it cannot go with --no-sandbox.")
    return sandbox if offline is None else offline
