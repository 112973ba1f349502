"""Why `--record` leaves something out."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Cause(StrEnum):
    SECRET = "secret"
    IGNORED = "ignored-file"
    TIME = "time"
    USER = "user"
    HOME = "home"
    MACHINE = "machine"
    VARIABLE = "variable"
    BRANCH = "branch"
    COMMIT = "commit"
    CHANCE = "chance"
    SCOPE = "scope"
    FAULT = "fault"
    NO_TRIGGER = "no-trigger"
    NO_TEXT = "no-text"
    PLACEHOLDER = "placeholder"
    UNPROVED = "unproved"


_WORDS = {
    Cause.SECRET: "it holds a secret.",
    Cause.IGNORED: "it depends on a file that git ignores.",
    Cause.TIME: "it depends on the date or the time.",
    Cause.USER: "it depends on the user.",
    Cause.HOME: "it depends on the home folder.",
    Cause.MACHINE: "it depends on the machine or the project's path.",
    Cause.VARIABLE: "it depends on a variable of your environment.",
    Cause.BRANCH: "it depends on the branch.",
    Cause.COMMIT: "it depends on the commit or on uncommitted work.",
    Cause.CHANCE: "it changes from run to run.",
    Cause.SCOPE: "it is not the project's own. To record it, name its scope with --scope.",
    Cause.FAULT: "it has a fault. See: canary verify",
    Cause.NO_TRIGGER: "no action that a case can state was seen to make it speak.",
    Cause.NO_TEXT: "too little of its text would stay the same.",
    Cause.PLACEHOLDER: "it answers only to canary's placeholders.",
    Cause.UNPROVED: "it did not pass in the harness.",
}
Part = Literal["hook", "case", "text"]
_SUBJECTS = {"hook": "the hook at", "case": "a case for", "text": "some text of"}


@dataclass(frozen=True)
class LeftOut:
    """It quotes nothing of what was left out."""

    part: Part
    where: str  # the hook's file and line
    cause: Cause

    @property
    def sentence(self) -> str:
        return f"Left out {_SUBJECTS[self.part]} {self.where}, since {_WORDS[self.cause]}"
