"""Trust gates: folders that the person has not trusted, and hooks that they have not approved."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canary.config.places import user_path
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import Edit, Fix
from canary.core.reasons import Reason
from canary.doctor.findings import about, about_all, by_source
from canary.doctor.fixes import spelled
from canary.registry.rulebook import Approval, FolderTrust


def check(setup: Setup) -> Iterator[Finding]:
    hooks = setup.read_hooks
    if (gate := setup.rules.folder_trust) and hooks:
        yield from _folder(setup, gate, [h for h in hooks if h.source.scope in gate.holds])
    if (approval := setup.rules.approval) and hooks:
        yield from _approvals(setup, approval, hooks)


def approval_key(hook: ConfiguredHook) -> str:
    """Returns an approval's key: the file, the event, and the group's and handler's indexes."""
    source = hook.source
    origin = f"{source.plugin_id}:{source.file.path}" if source.plugin_id else source.path
    return f"{origin}:{_snake_case(hook.event)}:{hook.path[-3]}:{hook.path[-1]}"


def approval_hash(approval: Approval, hook: ConfiguredHook) -> str:
    """Returns the SHA-256 of the hook's definition, with defaults, as sorted and compact JSON."""
    seconds = 1 if hook.handler.get("timeout") == 0 else int(min(hook.timeout, 2**63))
    seconds = min(seconds, approval.longest_timeouts.get(hook.event, seconds))
    handler = {key: hook.handler.get(key, value) for key, value in approval.defaults.items()}
    handler |= {"command": hook.command, "timeout": seconds}
    for key in approval.optional:
        unhashed = (None, approval.unhashed_values.get(key))
        counts = hook.event in approval.only_on.get(key, [hook.event])
        if counts and hook.handler.get(key) not in unhashed:
            handler[key] = hook.handler[key]
    identity = {"event_name": _snake_case(hook.event), "hooks": [handler]}
    if hook.matcher is not None and hook.event not in approval.no_matcher_on:
        identity["matcher"] = hook.matcher
    text = json.dumps(
        identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str
    )
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _approvals(setup: Setup, approval: Approval, hooks: list[ConfiguredHook]) -> Iterator[Finding]:
    path = user_path(setup.harness, approval.file)
    records, name = read_document(path), setup.harness.name
    for hook in hooks:
        source = hook.source
        if source.scope == "managed" or (source.plugin and not source.plugin_id):
            continue
        if not (hook.command and hook.group and hook.event in setup.harness.events):
            continue
        if len(hook.path) < 3 or not all(isinstance(hook.path[i], int) for i in (-1, -3)):
            continue
        key, current = approval_key(hook), approval_hash(approval, hook)
        table = f"[{'.'.join(approval.key)}.{spelled(key)}]"
        if records.get(enabled := (*approval.key, key, "enabled")) is False:
            detail = f"It is turned off in {setup.spell(path)}."
            enabling = Fix(f"Write there:\n  {table}\n  enabled = true", Edit(path, enabled, True))
            yield about(setup, hook, Reason.HOOK_DISABLED, detail, enabling)
        recorded = records.get((*approval.key, key, "trusted_hash"))
        # A plugin's record may go on with a hash of its files, which is not checked here.
        if str(recorded).partition("/")[0] == current:
            continue
        fix = approval.how  # never an edit: only the person grants trust
        if not source.plugin:
            fix += f' Or put this in {setup.spell(path)}:\n  {table}\n  trusted_hash = "{current}"'
        if recorded is None:
            detail = f"{name} skips a hook until it is approved."
            yield about(setup, hook, Reason.NOT_APPROVED, detail, fix)
        else:
            detail = f"The hook has changed or moved since it was approved, so {name} skips it."
            yield about(setup, hook, Reason.CHANGED_SINCE_APPROVAL, detail, fix)


def _folder(setup: Setup, gate: FolderTrust, hooks: list[ConfiguredHook]) -> Iterator[Finding]:
    if not hooks or not _gate_is_on(setup, gate) or _is_trusted(setup, gate):
        return
    in_main = gate.covers == "repository" and setup.checkout
    folder = setup.checkout.main if setup.checkout and in_main else setup.root
    file = setup.spell(_trust_file(setup, gate))
    fix = gate.how.replace("{file}", file).replace("{folder}", spelled(str(folder)))
    detail = f"{setup.harness.name} skips these hooks until the folder is trusted."
    for held in by_source(hooks).values():
        yield about_all(setup, held, Reason.UNTRUSTED_FOLDER, detail, fix)


def _trust_file(setup: Setup, gate: FolderTrust) -> Path:
    moved = os.environ.get(gate.file_variable)
    return Path(moved).absolute() if moved else user_path(setup.harness, gate.file)


def _gate_is_on(setup: Setup, gate: FolderTrust) -> bool:
    if any(os.environ.get(name, "").lower() in values for name, values in gate.waived_by.items()):
        return False
    own = [source for source in setup.settings() if source.scope in ("managed", "user")]
    stated = (source.document.get(tuple(gate.setting)) for source in own if gate.setting)
    return next((value for value in stated if isinstance(value, bool)), gate.on_by_default)


def _is_trusted(setup: Setup, gate: FolderTrust) -> bool:
    """Tells whether the folder is trusted. The record that is nearest to it decides."""
    levels = dict(_records(setup, gate))
    folders = [setup.start, *setup.start.parents]
    if gate.covers == "repository":
        folders = [folder for folder in folders if folder.is_relative_to(setup.root)]
    if setup.checkout and gate.covers_worktrees:
        folders.append(setup.checkout.main)
    return next(
        (levels[each] for each in folders if each in levels), _trusts_by_default(setup, gate)
    )


def _trusts_by_default(setup: Setup, gate: FolderTrust) -> bool:
    if not (rule := gate.lifted_by):
        return False
    return bool(read_document(user_path(setup.harness, rule.file)).get((rule.key,)) == rule.value)


def _records(setup: Setup, gate: FolderTrust) -> Iterator[tuple[Path, bool]]:
    document = read_document(_trust_file(setup, gate))
    refused = document.get((gate.distrusted_key or "",))
    tables = [dict.fromkeys(map(str, refused), False)] if isinstance(refused, list) else []
    for stated in tables + ([document.get((key,)) for key in gate.keys] or [document.data]):
        listed: dict[Any, Any] = stated if isinstance(stated, dict) else {}
        if isinstance(stated, list):
            listed = dict.fromkeys(map(str, stated), True)
        for name, level in listed.items():
            if gate.level_key and isinstance(level, dict):
                level = level.get(gate.level_key)
            if level is None or "\0" in name:
                continue
            folder = Path(os.path.realpath(os.path.expanduser(name)))
            if level in gate.trusts_parent:
                yield folder.parent, True
            else:
                yield folder, level is True or level in gate.trusted
