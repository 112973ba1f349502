"""Keeps a name from a file or from the state from passing for a line of canary's own."""

from msgspec.structs import replace

from canary.core.runs import Run


def one_line(name: object) -> str:
    return str(name).replace("\n", "\\n")


def with_one_line_names(run: Run) -> Run:
    names = {field: getattr(run, field) for field in ("harness", "version", "event", "shape")}
    broken = {field: one_line(name) for field, name in names.items() if name and "\n" in name}
    return replace(run, **broken) if broken else run
