"""Sends its standard input to the daemon's socket as it is, and prints the answers."""
import socket
import sys

with socket.socket(socket.AF_UNIX) as daemon:
    daemon.settimeout(20)
    daemon.connect("/run/retryd/retryd.sock")
    daemon.sendall(sys.stdin.buffer.read())
    daemon.shutdown(socket.SHUT_WR)
    sys.stdout.buffer.write(daemon.makefile("rb").read())
