"""Confines itself, hands canary the means to watch it, and then becomes the command.

    python -I -S launcher.py DESCRIPTOR COMMAND...

supervisor.py sends the order on that socket. Every run of a search starts this, so it loads little.
"""

import _socket
import ctypes
import marshal
import os
import struct
import sys

_LIBC = ctypes.CDLL(None, use_errno=True)
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
# Landlock's rights: writing to a file, and removing or making an entry of any kind.
_WRITE_FILE, _CHANGE_FOLDER, _REFER, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_ROOTS_POWERS = 0b1011  # over files: CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER
_SIGINT, _SIGKILL, _SIGPIPE, _SIGXFSZ = 2, 9, 13, 25


def system_call(number: int, *arguments: object) -> int:
    words = (ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments)
    if (result := int(_LIBC.syscall(ctypes.c_long(number), *words))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_version() -> int:
    try:
        return system_call(_CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def _write_only_in(paths: list[str]) -> None:
    version = landlock_version()
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    on_folders = on_files | _CHANGE_FOLDER | (_REFER if version >= 2 else 0)
    ruleset = system_call(_CREATE_RULESET, struct.pack("Q", on_folders), 8, 0)
    for path in filter(os.path.exists, paths):
        rights = on_folders if os.path.isdir(path) else on_files
        system_call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    system_call(_RESTRICT_SELF, ruleset, 0)


def _drop_powers(capset: int) -> None:
    kept = _ROOTS_POWERS if os.geteuid() == 0 else 0
    for powers in (kept, 0):  # a container may have taken even those away
        try:
            header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
            system_call(capset, header, struct.pack("6I", powers, powers, 0, 0, 0, 0))
            return
        except PermissionError:
            continue


def _install(seccomp: int, steps: bytes, flags: int) -> int:
    buffer = ctypes.create_string_buffer(steps)
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(buffer))
    return system_call(seccomp, 1, flags, program)


def _hold_calls(seccomp: int, holding: bytes, otherwise: bytes | None) -> list[int]:
    """Gives the listener. There can be only one, and WSL may have it already."""
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER) if holding else ():
        try:
            return [_install(seccomp, holding, flags)]
        except OSError:
            if otherwise is None and flags == _NEW_LISTENER:
                raise
    if otherwise:
        _install(seccomp, otherwise, 0)
    return []


def _go_on_in_a_child(prctl: int) -> None:
    """The parent adopts every orphan, and ends them all when the child has ended."""
    system_call(prctl, _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if not (child := os.fork()):
        return
    while (ended := os.wait())[0] != child:
        pass
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for orphan in filter(_is_child, os.listdir("/proc")):
                    os.kill(int(orphan), _SIGKILL)
    except ChildProcessError:
        status = os.waitstatus_to_exitcode(ended[1])
        os._exit(status if status >= 0 else 128 - status)


def _is_child(pid: str) -> bool:
    try:
        with open(f"/proc/{int(pid)}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, ValueError, IndexError):
        return False


def _listen(port: int) -> int:
    server = _socket.socket()
    server.bind(("127.0.0.1", port))
    server.listen()
    return server.detach()


def _confine(line: _socket.socket) -> None:
    order = marshal.loads(line.recv(1 << 17))
    numbers, servers = order["numbers"], list(map(_listen, order["ports"]))
    system_call(numbers["prctl"], _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if order["writable"]:
        _go_on_in_a_child(numbers["prctl"])
        _drop_powers(numbers["capset"])
        _write_only_in(order["writable"])
    given = servers + _hold_calls(numbers["seccomp"], order["holding"], order["otherwise"])
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(given)}i", *given))
    line.sendmsg([b"!"], [rights], order["flags"])
    line.close()


if __name__ == "__main__":
    try:
        _confine(_socket.socket(fileno=int(sys.argv[1])))
    except OSError as error:
        sys.exit(f"The kernel refuses to confine it: {error.strerror}")
    for number in (_SIGINT, _SIGPIPE, _SIGXFSZ):
        _LIBC.signal(number, None)  # what Python ignores would be inherited
    try:
        os.execvp(sys.argv[2], sys.argv[2:])
    except OSError as error:
        sys.exit(f"Cannot start {sys.argv[2]}: {error.strerror}")
