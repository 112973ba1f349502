"""How the hooks of one harness fare with some drafts in force, and whether that is worse."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from canary.base.drafts import Drafts, own_path, trying
from canary.config.discovery import discover
from canary.config.matchers import filters
from canary.config.project_settings import FILE
from canary.config.setup import ConfiguredHook
from canary.core.reasons import Reason, Verdict
from canary.doctor.examine import examine
from canary.fix.repairs import scripts_of
from canary.judge.result import HookResult, Proof, Result
from canary.search.proposing import Searched
from canary.session.parallel import Progress
from canary.verify.inspection import Inspected, Inspection


@dataclass(eq=False)
class Standing:
    """A hook's id changes with its place in the file, so here its name is its first id."""

    inspection: Inspection
    plugins: list[Path]
    progress: Progress
    only_cases: bool = False  # it starts in another folder, for the cases that ask for that
    drafts: Drafts = field(default_factory=dict)
    hooks: dict[str, ConfiguredHook] = field(default_factory=dict)
    earlier: dict[str, tuple[ConfiguredHook, Searched]] = field(default_factory=dict)  # by name

    @cached_property
    def inspected(self) -> Inspected:
        """Only this runs anything. A hook with the same moment gets its known triggers again."""
        earlier = {
            new.id: searched
            for name, (old, searched) in self.earlier.items()
            if (new := self.hooks.get(name)) and _moment(new) == _moment(old)
        }
        with trying(self.drafts):
            if self.only_cases:
                return Inspected(cases=self.inspection.play_cases(self.progress))
            inspected = self.inspection.carry_out(self.progress, earlier)
        for name, hook in self.hooks.items():
            if searched := inspected.searches.get(hook.id):
                self.earlier[name] = hook, searched
        return inspected

    @property
    def has_run(self) -> bool:
        return "inspected" in vars(self)

    def searched(self, name: str) -> Searched | None:
        """The hook's latest search. This runs nothing."""
        return self.earlier[name][1] if name in self.earlier else None

    def result(self, name: str) -> HookResult | None:
        return self.inspected.hooks.get(self.hooks[name].id) if name in self.hooks else None

    def where(self, name: str) -> str:
        hook = self.hooks[name]
        return f"{self.inspection.setup.spell(hook.source.path)}:{hook.line}"

    def proof(self, name: str) -> Proof | None:
        return result.proof if (result := self.result(name)) else None

    def answers(self, name: str) -> tuple[Result, ...]:
        return result.results if (result := self.result(name)) else ()

    @cached_property
    def scripts(self) -> dict[str, set[Path]]:
        """The real paths of each hook's scripts."""
        with trying(self.drafts):
            found = {n: list(scripts_of(self.inspection.setup, h)) for n, h in self.hooks.items()}
        return {name: {s.path.resolve() for s in own if s.path} for name, own in found.items()}

    @cached_property
    def files(self) -> set[Path]:
        setup = self.inspection.setup
        paths = (*(source.path for source in setup.sources), setup.root / FILE)
        configs = {each for path in paths for each in (path.resolve(), own_path(path))}
        return configs.union(*self.scripts.values())

    @cached_property
    def untrusted(self) -> set[str]:
        """The hooks that the person's own harness would hold back."""
        with trying(self.drafts):
            faults = examine(self.inspection.setup, self.inspection.table)
        gates = (each for each in faults if each.reason.family == "trust" and not each.advice)
        gated = {hook_id for each in gates for hook_id in each.hooks}
        return {name for name, hook in self.hooks.items() if hook.id in gated}

    def with_drafts(self, drafts: Drafts, *, assume_trusted: bool) -> "Standing":
        """Itself, if they change none of its files."""
        changed = {p for p in (*drafts, *self.drafts) if drafts.get(p) != self.drafts.get(p)}
        old, own = self.inspection, self.files
        with trying(drafts):
            setup = discover(old.setup.harness, old.setup.start, self.plugins, with_modules=True)
            if not changed & (own | {source.path.resolve() for source in setup.sources}):
                return self
            options = replace(old.options, assume_trusted=assume_trusted)
            inspection = replace(old, setup=setup, options=options)
        hooks, earlier = _followed(self.hooks, setup.hooks), dict(self.earlier)
        return replace(self, inspection=inspection, drafts=drafts, hooks=hooks, earlier=earlier)

    def as_it_is(self) -> "Standing":
        """With no trust assumed, once its drafts are written."""
        options = replace(self.inspection.options, assume_trusted=False)
        return replace(self, inspection=replace(self.inspection, options=options), drafts={})


def is_mended(before: Standing, after: Standing, name: str) -> bool:
    """On the very triggers on which it failed."""
    now = after.answers(name)
    for old in before.answers(name):
        same = [each for each in now if each.trigger == old.trigger]
        works = any(each.verdict == Verdict.REACHED or each.blocked for each in same)
        if old.verdict == Verdict.DID_NOT_REACH and old.trigger and not works:
            return False
    return after.proof(name) == "proved"


def what_is_worse(before: Standing, after: Standing) -> str | None:
    """A sentence about the first case or hook that fares worse in the real harness."""
    if after is before:
        return None
    harness = before.inspection.setup.harness.name
    for old, new in zip(before.inspected.cases, after.inspected.cases, strict=True):
        if old.extra["passed"] and not new.extra["passed"]:
            return f"On {harness}, the case at {old.where} would no longer pass."
    held_back = after.untrusted - before.untrusted
    for name in before.hooks:
        if before.result(name):
            if name in held_back and before.proof(name) == "proved":
                return f"{harness} would hold back the hook at {before.where(name)}, which works."
            if _is_worse(before, after, name):
                return f"On {harness}, the hook at {before.where(name)} would fare worse."
    return None


def _is_worse(before: Standing, after: Standing, name: str) -> bool:
    old, new = before.proof(name), after.proof(name)
    if new is None or (new != old and (old in ("proved", "predicted") or new == "failed")):
        return True
    stopped, stops = ([f for f in each.answers(name) if f.blocked] for each in (before, after))
    if new == "failed" and stops and not stopped:
        return True  # it was dead, and now its fault stops calls
    guarded = (each.trigger for each in stopped if _is_a_refusal(each))
    return any(trigger not in [each.trigger for each in stops] for trigger in guarded)


def _is_a_refusal(answer: Result) -> bool:
    """A crash may stop a call too."""
    unheard = answer.reason.family == "delivery" or answer.reason == Reason.REASON_LOST
    return unheard or not answer.is_a_fault


def _moment(hook: ConfiguredHook) -> tuple[object, ...]:
    return hook.event, hook.matcher, filters(hook)


def _followed(
    old: dict[str, ConfiguredHook], new: list[ConfiguredHook]
) -> dict[str, ConfiguredHook]:
    """A repair changes either a hook's place or its command, so the other finds it again."""
    found: dict[str, ConfiguredHook] = {}
    tests: list[Callable[[ConfiguredHook], object]] = [
        lambda hook: (hook.id, hook.command),
        lambda hook: (hook.command, hook.matcher, hook.written_event),
        lambda hook: (hook.command, hook.matcher),
        lambda hook: hook.command,
        lambda hook: hook.id,
    ]
    for test in tests:
        for name, hook in [(n, h) for n, h in old.items() if n not in found]:
            same = (each for each in new if each not in found.values() and test(each) == test(hook))
            if first := next(same, None):
                found[name] = first
    return found
