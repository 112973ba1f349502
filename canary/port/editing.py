"""Drafts of the files that a port changes. What the person wrote in them keeps its bytes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canary.base.drafts import Draft, on_disk
from canary.base.errors import UsageError
from canary.config.document import Document
from canary.config.entries import with_entry, without_hook
from canary.config.port_lines import only_without, own_command, port_line, stands_aside
from canary.config.reading import parse_document
from canary.config.setup import ConfiguredHook, Source, hooks_in, usual_root
from canary.port.placing import Place
from canary.registry.harness import Harness

Entry = tuple[str, dict[str, Any]]  # with its event


def _identity(hook: ConfiguredHook) -> object:
    return hook.written_event, str(hook.matcher), own_command(hook.command or "")


@dataclass
class Editing:
    drafts: dict[Path, Draft] = field(default_factory=dict)  # by real path
    before: dict[Path, Draft] = field(default_factory=dict)  # as each was when it was drafted
    about: dict[Path, list[str]] = field(default_factory=dict)

    def put(self, path: Path, content: bytes | None, about: str) -> None:
        old = self.before.setdefault(real := path.resolve(), on_disk(real))
        self.drafts[real] = Draft(content, old.executable)
        self.about[real] = list(filter(None, dict.fromkeys([*self.about.get(real, ()), about])))
        if content == old.content:
            del self.drafts[real]

    def document(self, path: Path) -> Document:
        if path.exists() and on_disk(path).content is None:
            raise UsageError(f"{path} cannot be read as a file. No file was changed.")
        content = (self.drafts.get(path.resolve()) or on_disk(path)).content
        document = parse_document(content or b"", path)
        if error := document.error:
            raise UsageError(f"{path}:{error.line}:{error.column}: {error}. No file was changed.")
        return document

    def set_lines(self, harness: Harness, place: Place, folder: Path, wanted: list[Entry]) -> None:
        """Makes these the harness's ported lines in the file. One that is there stays in place."""
        missing, about = list(wanted), f"The lines that start the hooks on {harness.name}."
        for hook in reversed(self._hooks(harness, place)):
            if not (line := port_line(hook)) or (line.harness, line.folder) != (harness.id, folder):
                continue
            if line.is_edited:
                raise UsageError(
                    f"{place.path}:{hook.line}: This ported line was changed by hand. Undo that, "
                    "or take the line out. No file was changed."
                )
            if (entry := (hook.written_event, hook.group or hook.handler)) in missing:
                missing.remove(entry)
            else:
                self._put_text(place.path, without_hook(self.document(place.path), hook), about)
        root = usual_root(harness, place.file)
        header = harness.config.header if "hooks" in place.file.path else {}
        for event, new in missing:
            path = root if harness.config.layout == "list" else (*root, event)
            text = with_entry(place.path, self.document(place.path), path, new, header)
            self._put_text(place.path, text, about)

    def set_aside(self, harness: Harness, place: Place, hooks: Collection[ConfiguredHook]) -> None:
        """Makes these, and no other of the person's lines there, do nothing on the harness."""
        chosen = set(map(_identity, hooks))
        about = f"A test in front of a command keeps it from firing twice on {harness.name}."
        test = only_without(str(harness.config.running.own_variable))
        for hook in reversed(self._hooks(harness, place)):
            is_chosen = _identity(hook) in chosen
            if not port_line(hook) and is_chosen != stands_aside(hook):
                document = self.document(place.path)
                at = document.spans[(*hook.path, str(hook.command_key))].start + 1
                rest = document.text[at:]
                rest = test + rest if is_chosen else rest.replace(test, "", 1)
                self._put_text(place.path, document.text[:at] + rest, about)

    def _hooks(self, harness: Harness, place: Place) -> list[ConfiguredHook]:
        source = Source(place.path, place.file, self.document(place.path), place.base)
        return list(hooks_in(harness, source))

    def _put_text(self, path: Path, text: str, about: str) -> None:
        self.put(path, self.document(path).encode(text), about)
