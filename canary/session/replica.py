"""A scratch copy of the project, with git metadata of its own and no remotes."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from canary.config.setup import Setup
from canary.core.git import git_output
from canary.sandbox.listing import MOST_FILES, listing

_SOURCE_ENDINGS = re.compile(r"\.(py|[jt]sx?|go|rs|rb|java|kt|c|cpp|cs|php|swift|exs?)$")


class Project:
    """What is to be copied, read once for all launches."""

    def __init__(self, setup: Setup) -> None:
        self.setup, checkout = setup, setup.checkout
        mentioned = " ".join(json.dumps(hook.handler, default=str) for hook in setup.hooks)
        mentioned += " ".join(str(source.path) for source in setup.sources)
        budgets = {source.plugin: MOST_FILES for source in setup.sources if source.plugin}
        if checkout and checkout.linked:
            budgets[checkout.main] = MOST_FILES // 10
        budgets[setup.root] = MOST_FILES
        # Outer folders first, since a worktree or a plugin can lie inside the main checkout.
        self.listings = [listing(f, mentioned, most=budgets[f]) for f in sorted(budgets)]
        self.hooks = {hook.id: hook for hook in setup.hooks}
        self.git = _GitFacts(setup.root) if checkout else None

    @property
    def left_out(self) -> int:
        return next(each.left_out for each in self.listings if each.folder == self.setup.root)

    @property
    def usual_ending(self) -> str:
        """A formatter's hook looks at the file's ending before it does anything."""
        names = (name for each in self.listings for name in each.copied if name[0] != ".")
        endings = Counter(found[0] for name in names if (found := _SOURCE_ENDINGS.search(name)))
        return endings.most_common(1)[0][0] if endings else ".txt"


class Replica:
    """The real path is kept below `top`, since a space in it can be a hook's fault."""

    def __init__(self, project: Project, top: Path) -> None:
        self.top, self.project, self._setup = top, project, project.setup
        for each in project.listings:
            _unlink_above(top, self.place(each.folder))
            each.copy_to(self.place(each.folder))
        self.start, self.root = self.place(self._setup.start), self.place(self._setup.root)
        checkout = self._setup.checkout
        self.main = self.place(checkout.main) if checkout else self.root
        _unlink_above(top, self.start)
        self.start.mkdir(parents=True, exist_ok=True)
        if project.git:
            project.git.rebuild(self.root, self.main)

    def place(self, real: Path) -> Path:
        return self.top.joinpath(*real.parts[1:])

    def moved(self, text: str) -> str:
        """`text` with the project's real path leading to the copy."""
        checkout = self._setup.checkout
        roots = {self._setup.root, *([checkout.main] if checkout else [])}
        safe = [root for root in roots if not Path.home().resolve().is_relative_to(root)]
        longest_first = sorted(map(re.escape, map(str, safe)), key=len, reverse=True)
        pattern = rf"(?<![\w/.-])(?:{'|'.join(longest_first)})(?![\w.-])"
        return re.sub(pattern, lambda m: str(self.place(Path(m[0]))), text) if safe else text


def _unlink_above(top: Path, folder: Path) -> None:
    """A folder that is to be written must not be a link to an ignored real one."""
    for each in (*reversed(folder.parents), folder):
        if each.is_relative_to(top) and each.is_symlink():
            each.unlink()


class _GitFacts:
    def __init__(self, root: Path) -> None:
        def ask(*arguments: str) -> str:
            return os.fsdecode(git_output(root, *arguments) or b"")

        places = ("objects", "index", "HEAD", "shallow", "info/exclude")
        asked = ask("rev-parse", *(part for name in places for part in ("--git-path", name)))
        self._paths = {
            name: root / path for name, path in zip(places, asked.splitlines(), strict=False)
        }
        self._refs = ask(
            "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags"
        )
        self._head = ask("symbolic-ref", "--quiet", "HEAD").strip()
        self._commit = "" if self._head else ask("rev-parse", "HEAD").strip()
        wanted = r"^(user\.(name|email)|extensions\.objectformat)$"
        self._settings = ask("config", "--local", "--get-regexp", wanted).splitlines()

    def rebuild(self, root: Path, main: Path) -> None:
        common = main / ".git"
        own = common if root == main else common / "worktrees" / "copy"
        head = self._commit or f"ref: {self._head or 'refs/heads/main'}"
        files = {common / "HEAD": head, own / "HEAD": head, common / "config": self._config()}
        files[common / "packed-refs"] = self._refs.strip()
        if "objects" in self._paths:
            # History is borrowed for reading. New objects stay in the copy.
            files[common / "objects/info/alternates"] = str(self._paths["objects"].resolve())
        if own != common:
            files |= {own / "commondir": "../..", own / "gitdir": str(root / ".git")}
            files[root / ".git"] = f"gitdir: {own}"
        for folder in (common / "refs/heads", common / "objects/info", common / "info", own):
            folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_bytes(os.fsencode(text + "\n" * bool(text)))
        for name, folder in (("index", own), ("shallow", common), ("info/exclude", common)):
            if name in self._paths and self._paths[name].is_file():
                shutil.copy2(self._paths[name], folder / name)
                for shared in self._paths[name].parent.glob("sharedindex.*"):
                    shutil.copy2(shared, own)

    def _config(self) -> str:
        extended = any(line.startswith("extensions") for line in self._settings)
        lines = [f"[core]\nrepositoryformatversion = {int(extended)}"]
        for setting in self._settings:
            key, _, value = setting.partition(" ")
            section, name = key.split(".")
            lines.append(f"[{section}]\n{name} = {json.dumps(value, ensure_ascii=False)}")
        return "\n".join(lines)
