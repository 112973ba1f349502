"""The person's project, as every launch of one `verify` is to see it."""

import os
import re
import shutil
import tempfile
from collections import Counter
from copy import copy
from functools import cached_property
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

from canary.base.drafts import drafts_in_force
from canary.config.places import matching_files, user_place
from canary.config.setup import Setup
from canary.core.git import git_output, git_path, is_git_location, locate
from canary.registry.kinds import load_kinds
from canary.sandbox.choosing import Sandbox
from canary.sandbox.mirror import Needs
from canary.sandbox.scratch import Scratch
from canary.sandbox.view import View
from canary.session.needs import needs_of
from canary.session.programs import Program
from canary.session.pushing import no_push

_SOURCE_ENDINGS = re.compile(r"\.(py|[jt]sx?|go|rs|rb|java|kt|c|cpp|cs|php|swift|exs?)$")
_SECRETS = re.compile(r"(?i)KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")


def folders_of(setup: Setup) -> list[Path]:
    """Those in which a hook may expect to write, beside the home and the temporary folders."""
    folders = [setup.root, *(s.base for s in setup.sources if s.scope == "plugin")]
    if checkout := setup.checkout:
        if (checkout.main / ".git").exists():  # a bare repository has no main checkout
            folders.append(checkout.main)
        # A submodule's repository, or a bare one, lies outside every checkout.
        config = git_path(checkout.root, "config") if (checkout.root / ".git").is_file() else None
        if config and config.parent != checkout.main.resolve() / ".git":
            folders.append(config.parent)
    return list(dict.fromkeys(folder.resolve() for folder in folders))


class Project:
    def __init__(self, setup: Setup, sandbox: Sandbox, program: Program | None = None) -> None:
        self.program = program
        self.setup, self.sandbox, self.folders = setup, sandbox, folders_of(setup)
        self.hooks = {hook.id: hook for hook in setup.hooks}
        self.hooks_are_modules = setup.harness.config.layout == "plugin"
        self._indexes: dict[frozenset[Path], dict[Path, bytes]] = {}
        self._lock, self.stub_lock = Lock(), Lock()
        # For each module that a launch loaded: the `names` of its hooks, and any `error`.
        self.modules: dict[Path, dict[str, Any]] = {}
        self.stub_controls: dict[str, bool] = {}  # by what else the launch is given

    def offline(self) -> "Project":
        """The project in the same sandbox with no network."""
        if self.sandbox.offline:
            return self
        other = copy(self)
        other.sandbox = self.sandbox.cut_off()
        return other

    def view(self, box: Scratch) -> View:
        needs = Needs() if self.sandbox.kind in ("overlay", "none") else self._needs
        return self.sandbox.view(box, self.folders, needs)

    @cached_property
    def _needs(self) -> Needs:
        return needs_of(self.setup, self.hidden)

    def lay_drafts(self, view: View) -> None:
        for real, draft in drafts_in_force().items():
            inside = any(map(real.is_relative_to, self.folders))
            view.put(path := view.inside(real) if inside else view.in_home(real), draft.content)
            if draft.executable:
                view.stored(path).chmod(0o755)

    @cached_property
    def usual_ending(self) -> str:
        """A formatter's hook looks at the file's ending before it does anything."""
        root = self.setup.root
        tracked = os.fsdecode(git_output(root, "ls-files", "-z") or b"").split("\0", 5000)[:-1]
        walked = (name for _, _, names in islice(os.walk(root), 200) for name in names)
        names = (name for name in tracked or walked if name[0] != ".")
        endings = Counter(found[0] for name in names if (found := _SOURCE_ENDINGS.search(name)))
        return endings.most_common(1)[0][0] if endings else ".txt"

    @cached_property
    def hidden(self) -> list[Path]:
        """In the home: harnesses' credentials and sessions, and the files that are staged anew."""
        harness = self.setup.harness
        patterns = [
            (h, each) for h in self.setup.registry.harnesses for each in h.config.copying.hidden
        ]
        patterns += [(harness, file.path) for file in harness.config.files if file.scope == "user"]
        places = {
            place for h, each in patterns for place in (user_place(h, each), (Path.home(), each))
        }
        paths = {path for place in places for path in matching_files(*place, hidden=True)}
        paths = {p for p in paths if not any(f.is_relative_to(p.resolve()) for f in self.folders)}
        return sorted(path for path in paths if not paths.intersection(path.parents))

    def steers_harness(self, variable: str) -> bool:
        """Whether a variable could turn the harness away from the scripted model."""
        return variable.upper().endswith("_PROXY") or variable.upper().startswith(self._vendors)

    @cached_property
    def _vendors(self) -> tuple[str, ...]:
        harness = self.setup.harness
        names = [*harness.programs, *harness.config.home_variables]
        names += harness.launch.env if harness.launch else ()
        return tuple({re.split("[_-]", name.upper())[0] for name in names})

    @cached_property
    def hooks_env(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not is_git_location(name)}

    @cached_property
    def harness_env(self) -> dict[str, str]:
        """What a hook with no tap inherits through the harness. None of it can steer that."""
        steering = [n for n in self.hooks_env if self.steers_harness(n) or _SECRETS.search(n)]
        rule = load_kinds(self.setup.harness.id).http
        kept = {*self.hooks_env} - {*steering} | {*(rule.variables if rule else ())}
        kept |= {name for name in self.hooks_env if name.startswith("GIT_CONFIG_KEY_")}
        return {n: v for n, v in self.hooks_env.items() if n in kept}

    @cached_property
    def no_push(self) -> dict[str, str]:
        return no_push(self.setup.root)

    def indexes_without(self, changed: frozenset[Path]) -> dict[Path, bytes]:
        """git's index files, told to overlook what canary changed, so a clean tree stays clean."""
        changed = frozenset(path.parent.resolve() / path.name for path in changed)
        with self._lock:
            if changed not in self._indexes:
                roots = {checkout.root for path in changed if (checkout := locate(path.parent))}
                found = (_index(root, [p for p in changed if root in p.parents]) for root in roots)
                self._indexes[changed] = dict(filter(None, found))
            return self._indexes[changed]


def _index(root: Path, paths: list[Path]) -> tuple[Path, bytes] | None:
    def listed(*flags: str) -> set[bytes]:
        names = git_output(
            root, "--literal-pathspecs", "ls-files", "-z", *flags, "--", *map(str, paths)
        )
        return set((names or b"").split(b"\0")) - {b""}

    if not (tracked := listed()) or not (index := git_path(root, "index")):
        return None
    with tempfile.TemporaryDirectory(prefix="canary-") as folder:
        draft = shutil.copy2(index, folder)
        settings = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}")
        command = (*settings, "update-index", "--skip-worktree", "-z", "--stdin")
        clean = b"".join(name + b"\0" for name in tracked - listed("--modified"))
        git_output(root, *command, index=draft, given=clean)
        return index, Path(draft).read_bytes()
