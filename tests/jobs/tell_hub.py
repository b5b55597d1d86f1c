"""Sends its standard input to the hub as it is, and prints the answers, unsealed if need be."""
import socket
import subprocess
import sys

with socket.create_connection(("hub", 6829), timeout=20) as hub:
    try:
        hub.sendall(sys.stdin.buffer.read())
        hub.shutdown(socket.SHUT_WR)
    except OSError:
        pass  # The hub has hung up, and has said why.
    try:
        for line in hub.makefile("rb"):
            if line.startswith(b"MUNGE:") and "--sealed" not in sys.argv:
                line = subprocess.check_output(["unmunge", "-m", "/dev/null"], input=line)
            sys.stdout.buffer.write(line)
    except ConnectionResetError:
        pass
