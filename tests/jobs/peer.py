"""peer.py silent|resets: a worker whose scheduler never answers, or drops the connection."""
import socket
import struct
import sys

with socket.create_server(("127.0.0.1", 0)) as scheduler:
    worker = socket.create_connection(scheduler.getsockname())
    accepted, _ = scheduler.accept()
    if sys.argv[1] == "resets":
        accepted.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        accepted.close()
    worker.recv(1)
