"""For tools that ask how much memory a Dask task may use, such as rechunker's max_mem."""
from typing import Any

# A chunk can be held three times at once: compressed, decoded, and as it is put together.
COPIES = 3


def chunk_bytes(client: Any) -> int:
    """What fits in the budget beside the worker itself. Waits for a worker."""

    # Nested, so that it is sent whole: the workers cannot import this file.
    def room(dask_worker: Any) -> int:
        used = dask_worker.monitor.get_process_memory()
        return int((dask_worker.memory_manager.memory_limit - used) / dask_worker.state.nthreads)

    client.wait_for_workers(1)
    return int(min(client.run(room).values())) // COPIES
