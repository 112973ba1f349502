"""A proved change to one file: its diff, and writing it."""

from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from canary.base.drafts import Draft, on_disk
from canary.base.errors import UsageError
from canary.base.files import is_read_only, write_whole
from canary.config.document import decode
from canary.config.reading import parse_document
from canary.config.secrets import Secrets


@dataclass
class ChangedFile:
    path: Path
    name: str  # as it is shown
    before: Draft
    after: Draft
    about: list[str]  # a sentence for each change
    written: bool = False

    @property
    def diff(self) -> str:
        """With secrets hidden. What no line shows is said in words."""
        sides = (self.before, self.after)
        contents = [each.content or b"" for each in sides]
        secrets = Secrets(parse_document(content, self.path) for content in contents)
        documents = list(map(decode, contents))
        old, new = (secrets.hide(each.text).splitlines() for each in documents)
        source, target = ("/dev/null" if each.content is None else self.name for each in sides)
        lines = list(unified_diff(old, new, source, target, lineterm=""))
        stays, returns = source == target, [b"\r\n" in content for content in contents]
        unseen = {
            f"It is a link to {self.after.link}.": bool(self.after.link),
            "It becomes executable.": self.after.executable > self.before.executable,
            "Its lines end in LF, not CRLF.": stays and returns == [True, False],
            "It is saved as plain UTF-8.": stays and documents[0].mark != documents[1].mark,
        }
        return "\n".join([*lines, *(f"{self.name}: {what}" for what in unseen if unseen[what])])


def write_all(files: list[ChangedFile]) -> None:
    """Each is checked before any is written. What is removed goes last, so nothing is lost."""
    for each in files:
        if on_disk(each.path) != each.before:
            raise UsageError(f"{each.name} changed meanwhile. No file was changed. Try again.")
        if is_read_only(each.path):
            raise UsageError(f"{each.name} is read-only. No file was changed.")
    for each in sorted(files, key=lambda each: each.after.content is None):
        if each.after.content is None:
            each.path.unlink()
        elif each.after.link:
            each.path.parent.mkdir(parents=True, exist_ok=True)
            each.path.symlink_to(each.after.link)
        elif each.after.content != each.before.content:
            write_whole(each.path, each.after.content)
        if each.after.executable > each.before.executable and not each.after.link:
            mode = each.path.stat().st_mode
            each.path.chmod(mode | (mode & 0o444) >> 2)  # for whoever may read it
        each.written = True
