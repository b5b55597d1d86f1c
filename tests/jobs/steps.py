"""steps.py ROUNDS PLUGIN...: in an allocation, times `srun true` with each plugin and with none.

It prints a line of milliseconds for each round, with none last. Slurm reads plugstack.conf anew
for each step, so that all are measured on one cluster, in a new order each round.
"""
import random
import subprocess
import sys
import time
from pathlib import Path

lines = [f"optional {plugin}\n" for plugin in sys.argv[2:]] + [""]


def step_ms(line: str) -> float:
    Path("/etc/slurm/plugstack.conf").write_text(line)
    time.sleep(0.02)  # for the step before to finish with the CPU
    began = time.perf_counter()
    subprocess.run(["srun", "true"], check=True)
    return (time.perf_counter() - began) * 1000


random.seed(1)
for _ in range(int(sys.argv[1])):
    times = {line: step_ms(line) for line in random.sample(lines, len(lines))}
    print(*(f"{times[line]:.2f}" for line in lines))
