"""What is particular to the sandbox with no set-up. The projects are constructed."""

import os
import pty

import psutil

from tests.support import executable
from tests.wrecking import in_each, printed, verified

pytestmark = in_each("landlock")


def test_a_real_files_mode_and_times_stay(sandbox, project):
    (real := project / "file").write_text("mine\n")
    changes = f"os.chmod({str(real)!r}, 0)", f"os.utime({str(real)!r}, (1, 1))"
    changes += (f"os.truncate({str(real)!r}, 0)", f"os.fchmod(os.open({str(real)!r}, 0), 0)")
    changes += (f"os.link({str(real)!r}, 'alias')", f"os.setxattr({str(real)!r}, 'user.a', b'')")
    lines = "".join(f"try: {each}\nexcept OSError: print('denied')\n" for each in changes)
    (project / "change.py").write_text(f"import os\n{lines}")
    before = real.stat().st_ctime_ns
    assert printed(project, "python3 change.py") == "denied\n" * len(changes)
    assert real.stat().st_ctime_ns == before


def test_landlock_itself_denies_what_canary_does_not_look_at(sandbox, project):
    (project / "make.py").write_text(f"import os\nos.mkfifo('{project}/pipe')\n")
    assert "PermissionError" in verified(project, "python3 make.py")[1]["runs"][0]["stderr"]
    assert not (project / "pipe").exists()


def test_a_hook_that_hides_a_denied_write_is_not_called_silent(sandbox, project):
    script = f"#!/bin/sh\n{{ echo a > {project}/a && echo Saved; }} 2>&-; true"
    executable(project / "hook.sh", script)
    finding = verified(project, "./hook.sh")[1]
    assert (finding["reason"], f"{project}/a" in finding["detail"]) == ("left-out", True)


def test_what_would_fail_anyway_is_no_excuse(sandbox, project):
    script = f"#!/bin/sh\nmkdir -p {project}; rm -f {project}/never; echo a 2>&- > /nowhere/a; true"
    executable(project / "hook.sh", script)
    assert verified(project, "./hook.sh")[1]["reason"] == "silent"


def test_the_standard_streams_can_be_opened_by_name(sandbox, project):
    assert printed(project, "echo a > /dev/stdout; echo b | tee /dev/fd/1") == "a\nb\nb\n"


def test_the_persons_terminal_hears_nothing(sandbox, project):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    assert printed(project, f"echo bell > {os.ttyname(theirs)} || echo denied") == "denied\n"


def test_a_daemon_that_sheds_its_environment_is_ended(sandbox, project):
    seconds = str(10_000 + os.getpid())
    verified(project, f"setsid env -i $(which sleep) {seconds} >/dev/null 2>&1 &")
    assert not [p for p in psutil.process_iter(["cmdline"]) if seconds in (p.info["cmdline"] or ())]
