"""cost.py COMMAND...: as a job's task, prints the milliseconds of CPU that the command took, plus
what the job's slurmstepd and agent took meanwhile."""
import contextlib
import glob
import os
import resource
import subprocess
import sys

pattern = f"retryd-agent job {os.environ['SLURM_JOB_ID']}$"
agents = subprocess.run(["pgrep", "-f", pattern], stdout=subprocess.PIPE, text=True).stdout.split()
counter_files = [path for pid in [os.getppid(), *agents]
                 for path in glob.glob(f"/proc/{pid}/task/*/schedstat")]


def helpers_ms() -> float:
    total_ns = 0
    for path in counter_files:
        with contextlib.suppress(FileNotFoundError), open(path) as counters:
            total_ns += int(counters.read().split()[0])
    return total_ns / 1e6


def children_ms() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (used.ru_utime + used.ru_stime) * 1000


before = helpers_ms() + children_ms()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(f"{helpers_ms() + children_ms() - before:.1f}")
