"""macOS: sandbox-exec denies the writes, the network and the desktop."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from canary.sandbox import process
from canary.sandbox.moved_copy import MovedCopy

_USER_TEMP_DIR = 65537  # for confstr
# The system's services that a command-line program needs. None shows, plays or starts anything.
_SERVICES = (
    "com.apple.system.opendirectoryd.libinfo", "com.apple.system.opendirectoryd.membership",
    "com.apple.system.DirectoryService.libinfo_v1", "com.apple.system.notification_center",
    "com.apple.system.logger", "com.apple.logd", "com.apple.diagnosticd", "com.apple.sysmond",
    "com.apple.bsd.dirhelper", "com.apple.cfprefsd.daemon", "com.apple.cfprefsd.agent",
    "com.apple.PowerManagement.control", "com.apple.FSEvents", "com.apple.trustd",
    "com.apple.trustd.agent", "com.apple.SystemConfiguration.configd",
)  # fmt: skip
_KEYCHAIN = ("com.apple.SecurityServer", "com.apple.securityd.xpc")
# Apple's mktemp and xcrun, and the shells' here-documents, take no notice of TMPDIR.
_OWN_NAMES = r"(xcrun_db|sh-thd|tmp\.)"


class SeatbeltView(MovedCopy):
    needs_a_proxy = True
    denials: ClassVar[dict[str, str]] = {
        "Operation not permitted|EPERM": "something that the sandbox denies"
    }

    def run_confined(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool],
    ) -> process.Outcome:
        shared = os.path.realpath("/tmp")
        before = set(os.listdir(shared))
        rules = ["(version 1)", "(allow default)", *self._on_files(shared, before)]
        confined = ["sandbox-exec", "-p", "\n".join([*rules, *self._on_others()]), *command]
        try:
            return process.run(confined, cwd, env, seconds, until, output_folder=self.box.root)
        finally:
            # Nothing tells who made a file, so only one that a hook names is taken for its own.
            for name in self._needs.names.intersection(os.listdir(shared)) - before:
                with suppress(OSError):
                    self.temporary.claim(f"{shared}/{name}")

    def _prepare(self) -> None:
        super()._prepare()
        self.hooks_env["TMPPREFIX"] = f"{self.box.tmp}/zsh"

    def _on_files(self, shared: str, names: set[str]) -> Iterator[str]:
        """Of the rules that fit a path, the last one holds."""
        yield "(deny file-write*)"
        yield _rule("allow file-write*", "subpath", shared)
        old = [f"{shared}/{name}" for name in sorted(names)]
        if folder := _users_temporary_folder():
            pattern = re.compile(f"^{re.escape(folder)}/{_OWN_NAMES}")
            yield _rule("allow file-write*", "regex", pattern.pattern)
            own = (f"{folder}/{name}" for name in os.listdir(folder) if "xcrun_db" not in name)
            old += filter(pattern.match, own)
        yield _rule("deny file-write*", "literal", shared)
        for path in (each for each in old if not self.temporary.holds(each)):
            yield _rule("deny file-write*", "subpath", path)
        yield _rule("allow file-write*", "subpath", *self.writable, "/dev")

    def _on_others(self) -> Iterator[str]:
        yield from ("(deny signal)", "(allow signal (target same-sandbox))")
        yield "(deny user-preference-write)"
        if self.offline:
            yield from ("(deny appleevent-send)", "(deny lsopen)", "(deny mach-lookup)")
            yield _rule("allow mach-lookup", "global-name", *_SERVICES)
            yield "(deny network-outbound)"
            for port in self.services:
                yield _rule("allow network-outbound", "remote ip", f"localhost:{port}")
            yield _rule("allow network-outbound", "subpath", str(self.box.root))
        yield _rule("deny mach-lookup", "global-name", *_KEYCHAIN)


def _rule(action: str, test: str, *values: str) -> str:
    tests = (f"({test} {json.dumps(value, ensure_ascii=False)})" for value in values)
    return f"({action} {' '.join(tests)})"


def _users_temporary_folder() -> str | None:
    try:
        return os.path.realpath(stated) if (stated := os.confstr(_USER_TEMP_DIR)) else None
    except (OSError, ValueError):
        return None
