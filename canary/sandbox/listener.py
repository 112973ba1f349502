"""Lets canary serve one port in a sandbox that has no network, and then becomes the command.

python -I -S listener.py PORT DESCRIPTOR COMMAND...
"""

import os
import signal
import socket
import sys

if __name__ == "__main__":
    port, descriptor, *command = sys.argv[1:]
    with (
        socket.create_server(("127.0.0.1", int(port))) as server,
        socket.socket(fileno=int(descriptor)) as line,
    ):
        socket.send_fds(line, [b"!"], [server.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execvp(command[0], command)
