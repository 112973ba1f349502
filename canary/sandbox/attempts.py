"""What the sandbox saw a program try."""

from dataclasses import dataclass
from typing import Literal

# Each hook is started with its name in this variable, and whatever it starts inherits that.
HOOK_VARIABLE = "CANARY_HOOK"


@dataclass(frozen=True)
class Attempt:
    """A `contact` is with an address or a socket. A `question` went to the scripted model."""

    time: float
    hook: str | None  # "" for the harness itself, and None where only the time tells whose it is
    kind: Literal["contact", "write", "question"]
    target: str
    refused: bool = True
