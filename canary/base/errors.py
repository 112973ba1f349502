"""Failures that are not verdicts."""

USAGE_EXIT = 64
INTERNAL_EXIT = 70


class CanaryError(Exception):
    """Something the person can put right. The message names the cause."""


class UsageError(CanaryError):
    """A wrong argument, or a file of the person's that canary cannot accept."""


class Unavailable(CanaryError):
    """A harness could not be found, fetched or started, so nothing was measured."""

    def __init__(self, reason: str, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.fix = fix
