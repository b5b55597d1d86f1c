"""killer.py KILLS SEED: kills a daemon of its own at random, while clients send it reports."""
import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time

kills, seed = map(int, sys.argv[1:])
folder = os.path.abspath(tempfile.mkdtemp(dir="."))
release = subprocess.check_output(["retryd", "--version"], text=True).split()[1]
acknowledged: set[int] = set()
done = threading.Event()


def send_reports(job_id: int) -> None:
    """As a node does, it sends each report again until that is acknowledged."""
    while not done.is_set():
        try:
            with socket.socket(socket.AF_UNIX) as daemon:
                daemon.connect(f"{folder}/socket")
                answers = daemon.makefile("rb")
                while not done.is_set():
                    report = {"format": 1, "job_id": job_id, "uid": 1, "start_ms": 1}
                    message = {"version": 1, "release": release,
                               "op": "store-report", "report": report}
                    daemon.sendall(json.dumps(message).encode() + b"\n")
                    if not json.loads(answers.readline()).get("stored"):
                        break
                    acknowledged.add(job_id)
                    job_id += 1
        except (OSError, ValueError):
            time.sleep(0.002)


with open(f"{folder}/conf", "w") as conf:
    conf.write(f"socket = {folder}/socket\ndatabase = {folder}/db\nspool = {folder}/spool\n")
    conf.write("retention = forever\n")
clients = [threading.Thread(target=send_reports, args=(i * 10**8,)) for i in range(1, 5)]
for client in clients:
    client.start()
chance = random.Random(seed)
ended_by_itself = 0
for _ in range(kills):
    command = ["retryd", "serve", "--config", f"{folder}/conf"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        before = len(acknowledged)
        # One kill in four may land in its start-up; the others come once it is taking reports.
        waits = chance.random() < 0.75
        while waits and len(acknowledged) == before and process.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.04))
        ended_by_itself += process.poll() is not None
        process.kill()
done.set()
for client in clients:
    client.join()

database = sqlite3.connect(f"{folder}/db")
stored = [job_id for job_id, in database.execute("SELECT job_id FROM attempts")]
print(json.dumps({
    "kills": kills - ended_by_itself,
    "acknowledged": len(acknowledged),
    "lost": len(acknowledged - set(stored)),
    "doubled": len(stored) - len(set(stored)),
    "integrity": database.execute("PRAGMA integrity_check").fetchone()[0],
    "set_aside": sum("corrupt" in name for name in os.listdir(folder)),
}))
