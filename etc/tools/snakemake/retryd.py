"""Resource functions for Snakemake, which size each attempt by why the one before failed."""
import hashlib
import json
import os
import shlex
import subprocess
import uuid
from typing import Any, Callable, Dict, Optional

# The jobs read the Snakefile too, and inherit this. A new run of Snakemake has new retries.
_RUN = os.environ.setdefault("RETRYD_SNAKEMAKE_RUN", uuid.uuid4().hex)
_SIZES = ("--mem=", "--mem-per-cpu=", "--time=")


def key(rulename: str, wildcards: Any) -> str:
    """The --retry-key that joins the attempts of one Snakemake job."""
    identity = json.dumps([_RUN, rulename, sorted(wildcards.items())])
    return "snakemake/" + hashlib.sha256(identity.encode()).hexdigest()[:24]


def advice(rulename: str, wildcards: Any, *policy: str) -> Dict[str, Any]:
    """The answer of `retryd next --json` for this job. Empty if it knows of no attempt."""
    command = ["retryd", "next", "--json", "--key", key(rulename, wildcards), *policy]
    answer = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return dict(json.loads(answer or "{}"))


def last_reason(rulename: str, wildcards: Any) -> Optional[str]:
    """OOM, TIMEOUT, ERROR and so on; None before the first attempt has ended."""
    return advice(rulename, wildcards).get("reason")


def resources(mem_mb: int, runtime: int, *policy: str) -> Dict[str, Callable[..., Any]]:
    """For `resources: **retryd.resources(4000, 60, "--retry-oom=constraint=fat")`."""

    def after(rulename: str, wildcards: Any, attempt: int) -> Dict[str, Any]:
        # Snakemake's own --retries is the budget, unless the policy gives a lower one.
        return advice(rulename, wildcards, "--retry=1000", *policy) if attempt > 1 else {}

    def memory(wildcards: Any, attempt: int, rulename: str) -> int:
        return int(after(rulename, wildcards, attempt).get("mem_mb") or mem_mb)

    def minutes(wildcards: Any, attempt: int, rulename: str) -> int:
        return int(after(rulename, wildcards, attempt).get("time_limit_s") or runtime * 60) // 60

    def extra(wildcards: Any, attempt: int, rulename: str) -> str:
        options = after(rulename, wildcards, attempt).get("options", [])
        places = [option for option in options if not option.startswith(_SIZES)]
        return shlex.join([f"--retry-key={key(rulename, wildcards)}", *places])

    def submit(wildcards: Any, attempt: int, rulename: str) -> str:
        # Snakemake cannot be told to stop retrying one job, but a submission can fail at once.
        return "sbatch" if after(rulename, wildcards, attempt).get("retry", True) else "false"

    return {"mem_mb": memory, "runtime": minutes, "slurm_extra": extra, "submit": submit}
