"""Linux with no bubblewrap: Landlock denies the writes, and seccomp lets canary see to the rest."""

from collections.abc import Callable
from pathlib import Path

from canary.sandbox import process
from canary.sandbox.linux.connections import Connections
from canary.sandbox.linux.lookups import NameServer
from canary.sandbox.linux.signals import SIGNAL_RULES
from canary.sandbox.linux.supervisor import Supervisor
from canary.sandbox.linux.writes import Writes
from canary.sandbox.moved_copy import MovedCopy
from canary.sandbox.view import DENIED_WRITES

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")


class LandlockView(MovedCopy):
    sees_contacts = True
    denials = DENIED_WRITES

    def run_confined(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        until: Callable[[], bool],
    ) -> process.Outcome:
        writable = self.writable + [f"/dev/{name}" for name in _DEVICES]
        with NameServer() as names:
            rules = Connections(self.attempts, self.services, self.offline, names).rules
            rules |= (
                Writes(self.attempts, writable, self.temporary, self.make_writable).rules
                | SIGNAL_RULES
            )
            readers = {names.fileno(): names.answer_one}
            supervisor = Supervisor(rules, writable=writable, readers=readers)
            return supervisor.run(command, cwd, env, seconds, until, self.box.root)
