"""Gives an agent that a hook starts a scripted model, so that no hook starts a billed turn."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from canary.model.exchange import Reply, Request
from canary.model.server import serving
from canary.registry.harness import Harness
from canary.sandbox.attempts import HOOK_VARIABLE, Attempt
from canary.sandbox.view import View
from canary.session.recipe import recipe, write_files

# Set for such an agent, whose own hooks are no part of the test.
NESTED_VARIABLE = "CANARY_NESTED"
_ANSWER = "This answer comes from the scripted model of a hook test."
_DUMMY_KEY = "canary-dummy-key"
_KEY = re.compile(r"_(KEY|TOKEN)$")
_OTHER_PROVIDER = re.compile(r"_USE_(BEDROCK|VERTEX|VERTEXAI|FOUNDRY|GCA)$")


class NestedAgents:
    """One that is found on PATH starts as canary's own launches do, in a home of its own.

    Any other, and a vendor's library, finds the model's address in the usual variables.
    """

    def __init__(self, view: View, harnesses: Sequence[Harness], url: str) -> None:
        self._view, self._url = view, url
        self._harnesses = [each for each in harnesses if each.launch]
        self._folder = view.box.root / "agents"
        self.programs = self._folder / "bin"  # for the front of PATH
        self.programs.mkdir(parents=True)
        for harness in self._harnesses:
            self._stand_in_for(harness)

    def steered(self, env: dict[str, str]) -> dict[str, str]:
        """A key is replaced and never added, since a hook may choose its way by it."""
        stated = {n: v for h in self._harnesses if h.launch for n, v in h.launch.env.items()}
        addresses = {n: v.replace("{url}", self._url) for n, v in stated.items() if "{url}" in v}
        names = [*addresses, *(name for name in stated if _KEY.search(name))]
        names += (each.upper() for harness in self._harnesses for each in harness.programs)
        vendors = tuple({re.split("[_-]", name)[0] + "_" for name in names})
        own = [name for name in env if name.startswith(vendors)]
        keys = {name: _DUMMY_KEY for name in own if _KEY.search(name) and env[name]}
        dropped = set(filter(_OTHER_PROVIDER.search, own))
        return {n: v for n, v in env.items() if n not in dropped} | keys | addresses

    def starts(self) -> Iterator[Attempt]:
        for mark in self._folder.glob("started.*"):
            hook = mark.name.split(".")[1]
            yield Attempt(mark.stat().st_mtime + 0.004, hook, "question", mark.read_text().strip())

    def _stand_in_for(self, harness: Harness) -> None:
        found = {name: path for name in harness.programs if (path := shutil.which(name))}
        if not (found and harness.launch):
            return
        (home := self._folder / harness.id).mkdir()
        values = dict.fromkeys(("home", "project", "cwd", "tmp", "start_up"), str(home))
        made = recipe([harness.launch], values | {"url": self._url})
        write_files(made.files, self._view)
        env = made.env | {"HOME": str(home), NESTED_VARIABLE: "1"}
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")
        homes = [*harness.config.home_variables, "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
        mark = shlex.quote(str(self._folder / "started"))
        for name, path in found.items():
            lines = [
                "#!/bin/sh",
                f'[ -n "${NESTED_VARIABLE}" ] && exit 1  # a hook of that agent starts another',
                f'echo {shlex.quote(name)} > {mark}."${HOOK_VARIABLE}".$$',
                f"unset {' '.join(homes)}",
                f"export {shlex.join(f'{n}={v}' for n, v in env.items())}",
                f'exec {shlex.quote(os.path.abspath(path))} "$@"\n',
            ]
            (self.programs / name).write_text("\n".join(lines))
            (self.programs / name).chmod(0o755)


@contextmanager
def nested_agents(view: View, harnesses: Sequence[Harness]) -> Iterator[NestedAgents]:
    def answer(request: Request) -> Reply:
        view.attempts.append(Attempt(time.time(), None, "question", "a model"))
        return Reply(_ANSWER)

    with serving(answer) as model:
        view.services[model.server_address[1]] = model.process_request
        yield NestedAgents(view, harnesses, model.url)
