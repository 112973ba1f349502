"""Gives a hook the preloaded code that watches it, and reads what that saw."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from canary.config.setup import ConfiguredHook
from canary.sandbox.view import View
from canary.scripts.answering import without_other_hooks
from canary.scripts.printing import head
from canary.watching.javascript import with_notes, without_markup
from canary.watching.looks import completed
from canary.watching.notes import Watched
from canary.watching.reading import TOOK_STDERR, NoteReader

_LONGEST_CODE, _LONGEST_NOTES = 1_000_000, 20_000_000
_PLAIN_SH = re.compile(r"#!\s*(/usr)?/bin/(da)?sh\b")
# The variable that brings the preloaded code to each program.
_WAYS_IN = {"PYTHONPATH": ("python", "python3"), "NODE_OPTIONS": ("node",)}


class Watcher:
    """`roots` are the folders of the hook's own code, and `code` is what is known of that."""

    def __init__(
        self,
        view: View,
        roots: Iterable[Path],
        code: dict[Path, str],
        command: str,
        hook: ConfiguredHook,
    ) -> None:
        self._module = hook if hook.command is None else None
        self._view, self._folder = view, view.box.root / "watch"
        self._roots = sorted({each for root in roots for each in (root, root.resolve())})
        self._known: dict[str, str | None] = {}
        self._prepared: set[str] = set()
        self._sets = [name for name in _WAYS_IN if name in "".join([command, *code.values()])]
        self._bash = shutil.which("bash")
        preloads = Path(__file__).with_name("preloads")
        shutil.copytree(preloads, self._folder, ignore=shutil.ignore_patterns("__pycache__"))
        (self._folder / "functions.bash").touch()
        (self._folder / "bin").mkdir()
        if self._bash:
            # dash cannot be watched, so bash stands in for it. The harness still runs the real one.
            is_bash = Path("/bin/sh").resolve().name == "bash"
            self._sh = [self._bash, *([] if is_bash else ["-O", "xpg_echo"])]
            self._shim("sh", f"exec {shlex.join(self._sh)}")
        for path in code:
            self._prepare(str(path))
        self.took_stderr = self.learned_more = False

    def command(self, argv: Sequence[str]) -> list[str]:
        is_sh = os.path.basename(argv[0]) in ("sh", "dash", "zsh") or self._needs_sh(argv[0])
        if not (self._bash and is_sh):
            return list(argv)
        return [*self._sh, *(argv if self._needs_sh(argv[0]) else argv[1:])]

    def env(self, env: dict[str, str]) -> dict[str, str]:
        """The notes start anew."""
        folder = self._folder
        (folder / "notes").write_bytes(b"")
        python = os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")]))
        node = f'--require "{folder}/preload.cjs"'
        for name in self._sets:  # the hook sets this variable itself
            value = (
                f'{shlex.quote(str(folder) + ":" if name == "PYTHONPATH" else node + " ")}"${name}"'
            )
            for program in _WAYS_IN[name]:
                if real := shutil.which(program, path=env.get("PATH")):
                    self._shim(program, f"{name}={value} exec {shlex.quote(real)}")
        return env | {
            "CANARY_WATCH": str(folder),
            "CANARY_WATCHED": ":".join(str(self._view.inside(root)) for root in self._roots),
            "BASH_ENV": str(folder / "preload.bash"),
            "PYTHONPATH": python,
            "NODE_OPTIONS": f"{node} {env.get('NODE_OPTIONS', '')}".strip(),
            "BUN_OPTIONS": f"--preload={folder}/preload.cjs {env.get('BUN_OPTIONS', '')}".strip(),
            "PATH": f"{folder / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}",
        }

    def read(
        self,
        env: dict[str, str],
        payload: str,
        swaps: dict[str, str],
        existed: Callable[[str], bool],
    ) -> Watched:
        """`swaps` replace what differs from run to run, and `existed` tells of a path before it."""
        text = head(self._folder / "notes", _LONGEST_NOTES).decode(errors="replace")
        for old, new in ({self._view.prefix: ""} | swaps).items():
            text, payload = (each.replace(old, new) if old else each for each in (text, payload))
        watched = NoteReader(self._source_of, env, payload).read(text)
        notes = (each for note in watched.notes for each in completed(note, env, existed))
        # The stand-in that runs a module keeps its earlier steps there.
        state = str(self._view.box.state)
        watched.notes = [n for n in notes if not str(getattr(n, "subject", "")).startswith(state)]
        for name, each in watched.code.items() if self._module else ():
            if self._module and each.grammar == "javascript":
                own = without_other_hooks(self._module, name, each.text)
                watched.code[name] = each._replace(text=own, is_module=True)
        before = len(self._prepared)
        for name in [*watched.code, *(each.words[0] for each in watched.commands)]:
            self._prepare(name, env.get("PWD", ""))
        self.took_stderr, self.learned_more = TOOK_STDERR in text, len(self._prepared) > before
        return watched

    def _source_of(self, name: str) -> str | None:
        if name not in self._known:
            is_own = any(map(Path(name).is_relative_to, self._roots))
            content = head(Path(name), _LONGEST_CODE) if is_own else b""
            fits = 0 < len(content) < _LONGEST_CODE
            self._known[name] = content.decode(errors="replace") if fits else None
        return self._known[name]

    def _needs_sh(self, path: str) -> bool:
        return bool(_PLAIN_SH.match(self._source_of(path.replace(self._view.prefix, "", 1)) or ""))

    def _prepare(self, name: str, folder: str = "") -> None:
        """Some files are watched only once they are known by name."""
        if name in self._prepared or "/" not in name:
            return
        seen = str(self._view.inside(Path(name))) if name[0] == "/" else name
        path = os.path.normpath(os.path.join(folder, name))
        if re.search(r"\.[cm]?[jt]sx?$", name) and (source := self._source_of(path)):
            self._prepared.add(name)
            (copy := self._folder / "copies" / seen.lstrip("/")).parent.mkdir(
                parents=True, exist_ok=True
            )
            source = without_markup(source, seen) if self._module else source
            if rewritten := with_notes(source, seen):
                copy.write_text(rewritten, "utf-8")
        elif self._bash and self._needs_sh(path) and re.fullmatch(r"[\w./+@-]+", seen):
            self._prepared.add(name)
            # bash takes a function before a file, even where its name is a path.
            body = f'{{ {shlex.join([*self._sh, seen])} "$@"; }}'
            with (self._folder / "functions.bash").open("a") as file:
                file.write(f"[ ! -x {seen} ] || function {seen} {body}\n")

    def _shim(self, name: str, line: str) -> None:
        if not (shim := self._folder / "bin" / name).exists():
            shim.write_text(f'#!/bin/sh\n{line} "$@"\n')
            shim.chmod(0o755)
