#!/usr/bin/env python3
"""copy_tasks.py ARRAY COUNT: stores an array with COUNT as its id and its number of tasks.
Most are copies of ARRAY's first task, and one in ten of its others."""
import json
import random
import socket
import sys


def call(**message):
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect("/run/retryd/retryd.sock")
        daemon.sendall(json.dumps({"version": 1, **message}).encode() + b"\n")
        return json.loads(daemon.makefile().readline())


array, count = map(int, sys.argv[1:])
answer = call(op="attempts", family_id=array)
rows, release = answer["attempts"], answer["release"]
first, *others = sorted((row["report"] for row in rows), key=lambda report: report["array_task_id"])
random.seed(1)
for start in range(0, count, 10):
    reports = [
        {
            **(random.choice(others) if random.random() < 0.1 else first),
            "job_id": count + task,
            "array_job_id": count,
            "array_task_id": task,
            "end_ms": first["end_ms"] + task,
        }
        for task in range(start, start + 10)
    ]
    answer = call(op="store-batch", release=release, reports=reports)
    if answer.get("stored") != [True] * len(reports):
        sys.exit(f"the daemon did not store them: {answer}")
