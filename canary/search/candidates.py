"""The triggers to try on a hook, the likeliest and the mildest first."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from canary.search.clues import Clues
from canary.search.common import common
from canary.search.examples import NAME
from canary.search.samples import Sample
from canary.search.scenes import Scenes
from canary.search.triggers import BEFORE, PLAIN, Trigger
from canary.session.plan import Action
from canary.session.scene import Scene

Item = TypeVar("Item")
_FIRST = 6  # of each shipped list
_MOST_JOINED, _MOST_WITH_A_SCENE = 150, 25
_PATH = re.compile(r"~?[\w@.+/-]+")


class Candidates:
    def __init__(self, clues: Clues, samples: list[Sample], usual_ending: str) -> None:
        self._clues, self._samples, self._ending = clues, samples, usual_ending
        self._scenes, self._role = Scenes(clues), clues.hook.role

    def first(self) -> Iterator[Trigger]:
        """For every hook."""
        lists = [
            list(filter(self._clues.lets_through, self._first(sample))) for sample in self._samples
        ]
        yield from (each[0] for each in lists if each)
        yield from _in_turn(each[1 : _FIRST + 4] for each in lists)
        broad = [each for triggers in lists for each in triggers[:2]]
        for scene in islice(self._some_scenes, 3):
            yield from (_set_in(scene, each) for each in broad)
        yield from _in_turn(each[_FIRST + 4 :] for each in lists)

    def further(self) -> Iterator[Trigger]:
        """For a hook that has not spoken yet."""
        lists = [
            list(filter(self._clues.lets_through, self._first(sample))) for sample in self._samples
        ]
        narrow = list(islice(_in_turn(each[2:] for each in lists), _MOST_WITH_A_SCENE))
        broad = [each for triggers in lists for each in triggers[:2]]
        yield from filter(self._clues.lets_through, _in_turn([
            (_set_in(scene, each) for scene in self._some_scenes[3:] for each in broad),
            (_set_in(scene, each) for scene in self._some_scenes[:1] for each in narrow),
            *map(self._further, self._samples),
        ]))  # fmt: skip

    @cached_property
    def _some_scenes(self) -> list[Scene]:
        scenes = self._scenes.to_try(
            self._paths, looks_around=self._role in ("turn-end", "subagent-end")
        )
        return list({repr(scene): scene for scene in scenes if scene != Scene()}.values())

    def _first(self, sample: Sample) -> Iterator[Trigger]:
        """The harmless one, then one with everything in it, and then each clue by itself."""
        kind, texts, tested = sample.action.kind, self._clues.texts, self._clues.tested
        yield sample.harmless
        if kind == "shell":
            own = list(filter(_is_a_command, texts))
            yield self._shell(sample, *common().commands[:_FIRST], *own[:_MOST_JOINED], output=True)
            yield from (self._shell(sample, each) for each in common().commands[:_FIRST])
            yield self._shell(sample, *common().commands[_FIRST:])
            yield from (self._shell(sample, each) for each in own if each in tested)
        elif kind == "prompt":
            yield Trigger.of("prompt", "Please:", *texts[:_MOST_JOINED])
            yield Trigger.of("prompt", *common().prompts, *common().secrets)
            yield from (Trigger.of("prompt", each) for each in tested if each[0].isalnum())
        elif kind in ("read", "write", "edit"):
            yield self._on_file(kind, Path(sample.action.text), self._scenes.flawed)
            paths = self._paths[: _FIRST + len(self._own_paths)]
            yield from (self._on_file(kind, path, self._scenes.flawed) for path in paths)
        elif kind == "mcp":
            yield from self._with_arguments(sample)

    def _further(self, sample: Sample) -> Iterator[Trigger]:
        kind, texts, tested = sample.action.kind, self._clues.texts, self._clues.tested
        if kind in ("shell", "prompt"):
            # Two conditions of one test stand next to each other, and a third may exempt.
            runs = (
                tested[at : at + size] for size in (2, 3) for at in range(len(tested) - size + 1)
            )
            own = chain((" ".join(each) for each in runs), texts)
            if kind == "prompt":
                yield from (Trigger.of("prompt", each) for each in own if each[0] != "-")
                return
            naming = (
                f"{verb} {path}"
                for path in texts
                if _PATH.fullmatch(path) and "." in path
                for verb in ("cat", "rm")
            )
            commands = _in_turn(
                [own, naming, common().commands[_FIRST:], (f"{t} x" for t in tested)]
            )
            yield from (self._shell(sample, each) for each in commands if _is_a_command(each))
        elif kind in ("read", "write", "edit"):
            likeliest = self._own_paths[:2] or [Path(sample.action.text)]
            yield from _in_turn([
                (self._on_file(kind, path, self._scenes.flawed) for path in self._paths),
                (self._on_file(kind, path, PLAIN) for path in self._paths),
                (self._on_file(kind, path, f"{text}\n") for text in tested for path in likeliest),
                [self._on_file(kind, likeliest[0], PLAIN * 1200)],
            ])  # fmt: skip

    def _shell(self, sample: Sample, *commands: str, output: bool = False) -> Trigger:
        trigger = Trigger.of("shell", *commands)
        printed = ""
        if output and self._role in ("after-tool", "tool-failure"):
            printed = "\n".join([*common().outputs, self._scenes.flawed]).rstrip()
        action = structs.replace(trigger.action, content=printed, fails=sample.action.fails)
        return replace(trigger, action=action)

    def _on_file(self, kind: str, path: Path, content: str) -> Trigger:
        if path.suffix == ".json":
            content = json.dumps({"canary": content.splitlines()}) + "\n"
        if kind == "read":
            return Trigger(Action("read", str(path)), Scene({path: content}))
        if kind == "write":
            return Trigger(Action("write", str(path), content))
        laid = {path: f"{BEFORE}\n"} if path.exists() else {}
        return Trigger(Action("edit", str(path), content, BEFORE), Scene(laid))

    def _with_arguments(self, sample: Sample) -> Iterator[Trigger]:
        reads = r"""(?:tool_?[iI]nput|args)\W{1,4}(?:get\(["'])?(\w+)"""
        names = dict.fromkeys(re.findall(reads, self._clues.code)[:8] or ["query"])
        tested = self._clues.tested
        for text in (" ".join([*tested[:_MOST_JOINED], *common().secrets]), *tested):
            arguments = json.dumps(dict.fromkeys(names, text))
            yield Trigger(structs.replace(sample.action, content=arguments))

    @cached_property
    def _paths(self) -> list[Path]:
        shipped = list(filter(None, map(self._place, common().paths)))
        return list(dict.fromkeys([*shipped[:1], *self._own_paths, *shipped]))

    @cached_property
    def _own_paths(self) -> list[Path]:
        known = common().endings.split()
        names = [
            each.strip("/") + ("/" if each.endswith("/") else "")
            for each in self._clues.texts
            if _PATH.fullmatch(each)
        ]
        bare = (re.sub(rf"^({NAME})?\.", "", each) for each in names)
        endings = [f".{each}" for each in dict.fromkeys(bare) if each in known] or [self._ending]
        files, folders = [f"{NAME}{ending}" for ending in endings], []
        for name in (name for name in names if name.lstrip(".") not in known):
            like_folder = name.endswith("/") or "." not in Path(name).name[1:]
            if like_folder and ("/" in name or name in self._clues.tested):
                folders.append(name)
            if "." in Path(name).name and not name.endswith("/"):
                if name[0] in "._-" and "." in name[1:]:  # an ending, such as _test.py
                    files.append(f"{NAME}{name}")
                files += [name, name.removeprefix(NAME)]
        inside = [
            f"{folder.rstrip('/')}/{NAME}{ending}" for folder in folders for ending in endings[:2]
        ]
        plain = [name for name in folders if "/" not in name]
        places = map(self._place, chain(_in_turn([files, inside]), plain))
        return list(dict.fromkeys(filter(None, places)))

    def _place(self, name: str) -> Path | None:
        """Never a file of the hook's own, which it would then stumble over."""
        setup = self._clues.setup
        path = Path(os.path.normpath(setup.root / os.path.expanduser(name)))
        own = {*self._clues.scripts, *(source.path for source in setup.sources)}
        inside = path.is_relative_to(setup.root) or path.is_relative_to(Path.home())
        blocked = os.path.isdir(path) or any(map(os.path.isfile, path.parents)) or len(name) > 150
        return path if inside and not blocked and path not in own else None


def _set_in(scene: Scene, trigger: Trigger) -> Trigger:
    files = {p: text for p, text in scene.files.items() if str(p) != trigger.action.text}
    files |= trigger.scene.files
    folders = {parent for path in (*files, Path(trigger.action.text)) for parent in path.parents}
    files = {path: text for path, text in files.items() if path not in folders}
    return replace(trigger, scene=replace(scene, files=files))


def _in_turn(lists: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (each for row in zip_longest(*lists) for each in row if each is not None)


def _is_a_command(text: str) -> bool:
    """No agent sends one that a shell could not read."""
    try:
        return bool(shlex.split(text))
    except ValueError:
        return False
