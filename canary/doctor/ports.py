"""The rule about a port that no longer matches the hooks which it was made from."""

from collections.abc import Iterator

from canary.base.errors import UsageError
from canary.config.discovery import discover
from canary.config.port_lines import port_line
from canary.config.port_records import fingerprint, hooks_to_port, read_record, record_path
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.findings import in_file


def check(setup: Setup) -> Iterator[Finding]:
    # An installed plugin is its author's to port again.
    lines = ((h, port_line(h)) for h in reversed(setup.read_hooks) if not h.source.plugin_id)
    for folder, hook in {line.folder: hook for hook, line in lines if line}.items():
        if hook.source.scope == "user" and not folder.is_relative_to(setup.root):
            continue
        path = record_path(folder, setup.harness.id)
        try:
            record = read_record(path)
            why = _why_stale(setup, hook, record) if record else f"{setup.spell(path)} is missing."
        except UsageError as error:
            why = str(error)
        if why:
            fix = f"Port them again:\n  canary port {setup.harness.id}"
            fix += " --scope user" if hook.source.scope == "user" else ""
            yield in_file(setup, hook.source, hook.line, Reason.STALE_PORT, why, fix)


def _why_stale(setup: Setup, hook: ConfiguredHook, record: dict[str, object]) -> str | None:
    harness, plugin = setup.registry.find(str(record.get("source"))), hook.source.plugin
    start = hook.source.base if hook.source.scope == "project" else setup.start
    source = discover(harness, start, [plugin] if plugin else [], with_modules=True)
    if fingerprint(source, hooks_to_port(source, plugin)) == record.get("source_hooks"):
        return None
    return f"The hooks of {harness.name} have changed since they were ported to this file."
