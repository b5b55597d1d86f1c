"""chunked_copy.py plain|retryd: copies 8 GB in chunks on a Dask worker of 6 GB."""
import os
import sys

import dask
from dask_jobqueue import SLURMCluster
from distributed import Client, KilledWorker, get_worker

SIZE = 8 * 10**9


def copy_chunk(offset: int, length: int) -> int:
    with open("source.bin", "rb") as source, open(os.devnull, "wb") as target:
        source.seek(offset)
        return target.write(source.read(length))


if __name__ == "__main__":
    dask.config.set({"distributed.scheduler.allowed-failures": 0})
    with open("source.bin", "wb") as sparse:
        sparse.truncate(SIZE)
    with SLURMCluster(cores=1, memory="6GB", n_workers=1, job_name=sys.argv[1]) as cluster:
        client = Client(cluster)
        chunk = client.submit(lambda: get_worker().memory_manager.memory_limit).result()
        print("limit_mb", chunk >> 20)
        try:
            print("copied", sum(client.submit(copy_chunk, offset, chunk).result()
                                for offset in range(0, SIZE, chunk)))
        except KilledWorker:
            print("killed")
