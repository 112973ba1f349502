"""What the person's hooks find around them in one launch, and what they were kept from."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from canary.sandbox.attempts import Attempt
from canary.sandbox.proxy import noting_proxy
from canary.sandbox.scratch import Scratch, proxy_variables
from canary.sandbox.view import View
from canary.session.nested_agents import NestedAgents, nested_agents
from canary.session.project import Project
from canary.session.pushing import PUSH_REFUSED

NO_NETWORK_IN_A_MODULE = "the network, which the harness and the plugins inside it never get"
_NO_PUSH = "a remote to push to, which canary refuses"
# Without these, npx and uv ask the network even for what they have, and npm tries for a minute.
_OFFLINE = {"npm_config_prefer_offline": "true", "npm_config_fetch_retries": "0", "UV_OFFLINE": "1"}
_OFFLINE["npm_config_update_notifier"] = _OFFLINE["npm_config_audit"] = "false"


@dataclass
class Surroundings:
    project: Project
    view: View
    agents: NestedAgents
    proxy: dict[str, str]  # its variables, if only a proxy can show whom a hook tries to reach

    @property
    def added(self) -> dict[str, str]:
        """The variables that a hook gets with a tap and without."""
        return self.view.hooks_env | (_OFFLINE if self.view.offline else self.project.no_push)

    def search_path(self, path: str) -> str:
        return f"{self.agents.programs}{os.pathsep}{path}"

    def env(self, own: dict[str, str]) -> dict[str, str]:
        """A hook's whole environment: the person's, with its `own` variables."""
        env = self.agents.steered(self.project.hooks_env | own) | self.added
        if self.view.offline:  # the person's proxy would be the only contact
            env = {name: v for name, v in env.items() if not name.upper().endswith("_PROXY")}
        return env | self.proxy | {"PATH": self.search_path(env.get("PATH", os.defpath))}

    @property
    def attempts(self) -> list[Attempt]:
        unused = self.view.box.proxy.removeprefix("http://")
        seen = (each for each in self.view.attempts if each.target != unused)
        return [*seen, *self.agents.starts()]

    def account(self, attempts: Iterable[Attempt], complaint: str) -> dict[str, Any]:
        """The fields of a run that made these attempts, and ended with these words."""
        own, view = list(attempts), self.view
        contacts = [each for each in own if each.kind == "contact"]
        is_known = view.sees_contacts or self.proxy
        pushed = PUSH_REFUSED in complaint or (
            view.sees_contacts and not view.offline and any(c.refused and c.hook for c in contacts)
        )
        denied = [_denied(each) for each in own if each.kind != "contact"]
        is_cut_off = view.offline and bool(contacts)
        if self.project.hooks_are_modules and contacts:
            denied, is_cut_off = [NO_NETWORK_IN_A_MODULE], False
        return {
            "contacts": tuple(dict.fromkeys(c.target for c in contacts)) if is_known else None,
            "cut_off": is_cut_off,
            "denied": denied[0] if denied else None,
            "lacked": _NO_PUSH if pushed else view.lacked(complaint),
        }


def _denied(attempt: Attempt) -> str:
    if attempt.kind == "question":
        return "a real model's answer, and it got the scripted model's"
    return f"to change {attempt.target}, which the sandbox keeps read-only"


@contextmanager
def surroundings(project: Project, box: Scratch) -> Iterator[Surroundings]:
    with ExitStack() as stack:
        view = stack.enter_context(closing(project.view(box)))
        agents = stack.enter_context(nested_agents(view, project.setup.registry.harnesses))
        # A plugin that is a module runs inside the harness, which always has a proxy.
        proxy = {}
        if (view.needs_a_proxy and view.offline) or project.hooks_are_modules:
            proxy = proxy_variables(stack.enter_context(noting_proxy(view)))
        yield Surroundings(project, view, agents, proxy)
