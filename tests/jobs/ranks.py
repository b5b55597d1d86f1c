"""ranks.py MIB: under srun on two nodes. Rank 1 fills memory; rank 0 waits for its result."""
import os
import socket
import sys
import time

PORT = 20000 + int(os.environ["SLURM_JOB_ID"]) % 10000

if os.environ["SLURM_PROCID"] == "0":
    peer, _ = socket.create_server(("", PORT)).accept()
    if not peer.recv(1):
        time.sleep(1)
        raise ConnectionResetError("Connection reset by peer")
else:
    while True:
        try:
            peer = socket.create_connection(("n1", PORT))
            break
        except ConnectionRefusedError:
            time.sleep(0.2)
    held = [b"x" * (4 << 20) for _ in range(int(sys.argv[1]) // 4)]
    peer.sendall(b"!")
