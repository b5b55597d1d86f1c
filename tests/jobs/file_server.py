"""A stand-in for a file server that slows down under load.

A client says "load", and is answered when its load is done. A load takes 0.4 s alone, and 8 run at
full speed. With n > 8 they share that capacity, and lose more to contention: each runs
(n / 8) * (1 + ((n - 8) / 22) ** 2) times slower. So 120 at once take 161 s.
A client that says "stats" gets the peak of n and the time of the last answer, which are then reset.
"""
import asyncio
import time

LOAD_S = 0.4
TICK_S = 0.01

loads: dict[asyncio.StreamWriter, float] = {}
stats = {"peak": 0.0, "last": 0.0}


def slowdown(n: int) -> float:
    return 1 if n <= 8 else n / 8 * (1 + ((n - 8) / 22) ** 2)


async def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    if await reader.readline() == b"load\n":
        loads[writer] = LOAD_S
        stats["peak"] = max(stats["peak"], len(loads))
    else:
        writer.write(f"{stats['peak']:.0f} {stats['last']:.3f}\n".encode())
        writer.close()
        stats["peak"] = 0


async def serve() -> None:
    await asyncio.start_server(greet, port=7001, backlog=512)
    before = time.monotonic()
    while True:
        await asyncio.sleep(TICK_S)
        now = time.monotonic()
        work = (now - before) / slowdown(len(loads))
        before = now
        for writer in list(loads):
            loads[writer] -= work
            if loads[writer] <= 0:
                del loads[writer]
                writer.write(b"ready\n")
                writer.close()
                stats["last"] = time.time()


asyncio.run(serve())
