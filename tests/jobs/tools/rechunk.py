"""rechunk.py budget|retryd: turns 1.1 GB of rows into columns, on a Dask worker of 700 MB."""
import sys

import dask.array
import zarr
from dask_jobqueue import SLURMCluster
from distributed import Client, get_worker
from rechunker import rechunk

sys.path.append("/usr/share/retryd/tools")
import retryd_dask  # noqa: E402

SIDE = 12000

if __name__ == "__main__":
    way = sys.argv[1]
    rows = dask.array.random.default_rng(1).random((SIDE, SIDE), chunks=(1200, SIDE))
    rows.to_zarr(f"{way}/rows")
    with SLURMCluster(cores=1, memory="700MB", job_name=f"rechunk-{way}") as cluster:
        # A worker closes itself if it is its heartbeat that is refused, and must then be replaced.
        cluster.adapt(minimum=1, maximum=1)
        client = Client(cluster)
        budget = client.submit(lambda: get_worker().memory_manager.memory_limit).result()
        max_mem = retryd_dask.chunk_bytes(client) if way == "retryd" else budget
        print("max_mem", max_mem >> 20, "of", budget >> 20)
        rechunk(zarr.open(f"{way}/rows"), (SIDE, 100), max_mem, f"{way}/columns",
                temp_store=f"{way}/between").execute()
    columns = dask.array.from_zarr(f"{way}/columns")
    print("equal", bool((columns[:, -100:] == rows[:, -100:]).all().compute()))
