"""A flag parser that reports mistakes and carries on."""

from canary.base.wording import unknown


def parse(
    arguments: list[str], valued: tuple[str, ...], switches: tuple[str, ...] = ()
) -> tuple[dict[str, str], list[str]]:
    """The values of `--name VALUE` and `--name=VALUE` flags, and a complaint for anything else."""
    flags: dict[str, str] = {}
    complaints = []
    rest = list(arguments)
    while rest:
        flag, equals, value = rest.pop(0).partition("=")
        if flag.startswith("--") and flag[2:] in switches and not equals:
            flags[flag[2:]] = ""
        elif not flag.startswith("--") or flag[2:] not in valued:
            complaints.append(unknown("option", flag, [f"--{name}" for name in valued + switches]))
        elif equals:
            flags[flag[2:]] = value
        elif rest and not rest[0].startswith("--"):
            flags[flag[2:]] = rest.pop(0)
        else:
            complaints.append(f"{flag} needs a value.")
    return flags, complaints


class Arguments:
    """Flags, then loose words or `-- COMMAND`. Whatever is not a known flag is a word."""

    def __init__(
        self, arguments: list[str], valued: tuple[str, ...], switches: tuple[str, ...]
    ) -> None:
        self.flags: dict[str, str] = {}
        self.words: list[str] = []
        self.command: list[str] | None = None
        self.complaints: list[str] = []
        self.known = [f"--{name}" for name in (*valued, *switches)]
        rest = list(arguments)
        while rest:
            word = rest.pop(0)
            flag, equals, value = word.partition("=")
            if word == "--":
                self.command, rest = rest, []
            elif flag not in self.known or (equals and flag[2:] in switches):
                self.words.append(word)
            elif equals or flag[2:] in switches:
                self.flags[flag[2:]] = value
            elif rest and not rest[0].startswith("--"):
                self.flags[flag[2:]] = rest.pop(0)
            else:
                self.complaints.append(f"{flag} needs a value.")

    def number(self, name: str, *, whole: bool = False) -> float | None:
        if name not in self.flags:
            return None
        try:
            if 0 < (value := (int if whole else float)(self.flags[name])) < 1e9:
                return value
        except ValueError:
            pass
        kind = "whole number" if whole else "number"
        self.complaints.append(f"--{name} needs a {kind} above 0, not {self.flags[name]!r}.")
        return None

    def refuse_options(self) -> bool:
        """Complains of the words that look like mistyped flags."""
        mistyped = [w for w in self.words if w.startswith("--") and len(w.split()) == 1]
        self.complaints += [unknown("option", w.partition("=")[0], self.known) for w in mistyped]
        return bool(mistyped)
