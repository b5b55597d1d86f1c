"""crowd.py idle|slow|flood|strangers: 300 connections to the test cluster's daemon, or to its hub.

It prints "crowding" once they are made, and goes on until the file "calm" exists, or for 60 s.
"""
import contextlib
import os
import socket
import sys
import time

MANNER = sys.argv[1]
QUESTION = b'{"version":1,"op":"attempts"}\n'
SENDS = {"idle": b"", "slow": b" ", "flood": QUESTION * 20, "strangers": b"M"}


def connect() -> socket.socket:
    if MANNER == "strangers":
        connection = socket.create_connection(("hub", 6829))
    else:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect("/run/retryd/retryd.sock")
    connection.setblocking(False)
    return connection


connections = [connect() for _ in range(300)]
print("crowding", flush=True)
deadline = time.monotonic() + 60
while time.monotonic() < deadline and not os.path.exists("calm"):
    for connection in connections:
        with contextlib.suppress(OSError):
            connection.send(SENDS[MANNER])
            connection.recv(1 << 20)
    time.sleep(0.01 if MANNER == "flood" else 0.2)
os.remove("calm")
