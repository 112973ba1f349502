"""A flag parser that reports mistakes and carries on."""

from canary.base.wording import unknown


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
        self._refuse(mistyped)
        return bool(mistyped)

    def refuse_all_but_flags(self) -> None:
        self._refuse(self.words + ([] if self.command is None else ["--"]))

    def _refuse(self, words: list[str]) -> None:
        self.complaints += [unknown("option", word.partition("=")[0], self.known) for word in words]
