"""cost.py COMMAND...: as a job's task, prints the milliseconds of CPU that the command took, plus
what the job's slurmstepd took meanwhile."""
import glob
import os
import resource
import subprocess
import sys


def slurmstepd_ms() -> float:
    total_ns = 0
    for path in glob.glob(f"/proc/{os.getppid()}/task/*/schedstat"):
        with open(path) as counters:
            total_ns += int(counters.read().split()[0])
    return total_ns / 1e6


def children_ms() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (used.ru_utime + used.ru_stime) * 1000


before = slurmstepd_ms() + children_ms()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(f"{slurmstepd_ms() + children_ms() - before:.1f}")
