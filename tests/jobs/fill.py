"""fill.py SOCKET FIRST_JOB_ID COUNT <REPORT: gives a daemon that many copies of a real report.

They are spread over 100 users, 1,000 names and 500 nodes, and a tenth of them fail.
"""
import json
import socket
import subprocess
import sys
import time

BATCH = 20
path, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
sample = json.load(sys.stdin)
release = subprocess.check_output(["retryd", "--version"], text=True).split()[1]


def report(job_id: int) -> dict[str, object]:
    node = f"n{job_id * 7 % 500}"
    return {**sample, "job_id": job_id, "uid": 2001 + job_id % 100, "name": f"rule{job_id % 1000}",
            "node": node, "nodes": node, "end_ms": int(time.time() * 1000),
            "exit_code": int(job_id // 1000 % 10 == 9)}


with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect(path)
    answers = daemon.makefile("rb")
    for start in range(first, first + count, BATCH):
        reports = [report(job_id) for job_id in range(start, start + BATCH)]
        message = {"version": 1, "op": "store-batch", "release": release, "reports": reports}
        daemon.sendall(json.dumps(message).encode() + b"\n")
        if json.loads(answers.readline()).get("stored") != [True] * BATCH:
            sys.exit("the daemon did not store them")
