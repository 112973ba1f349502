"""Names the shell profile that prints a stray line, since no change to the script would help."""

from dataclasses import replace
from pathlib import Path

from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.scripts.files import all_files
from canary.scripts.printing import head

_PROFILES = (
    ".bash_profile",
    ".bash_login",
    ".profile",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".zshrc",
)
_LONGEST = 200_000


def with_its_profile(setup: Setup, hook: ConfiguredHook, finding: Finding, stdout: str) -> Finding:
    stray = stdout.strip().partition("\n")[0].strip()
    if any(stray in text for text in (hook.command or "", *all_files(setup, hook).values())):
        return finding
    for name in _PROFILES:
        if stray.encode() in head(Path.home() / name, _LONGEST):
            fix = (
                f"~/{name} prints that line. Start the hook with no login shell, or have the "
                "profile print only in a terminal: [ -t 1 ] && echo ..."
            )
            return replace(finding, fix=fix)
    return finding
