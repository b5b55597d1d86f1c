"""walk.py STEPS MIB: a Markov chain with no checkpoints, whose kept states grow to that size.

Each step is padded to a second, so that a run is as long on any machine.
"""
import hashlib
import sys
import time

import numpy


def main(steps: int, size_mib: int) -> None:
    random = numpy.random.default_rng(1)
    state = random.random((32, 32))
    kept = []
    with open("results.txt", "w") as results:
        for step in range(1, steps + 1):
            began = time.monotonic()
            state = numpy.tanh(state @ random.normal(size=state.shape))
            kept.append(numpy.resize(state, 1 + size_mib * 2**17 // steps))
            print(step, state.sum(), file=results)
            print(f"step {step}/{steps}", file=sys.stderr)
            time.sleep(max(0, began + 1 - time.monotonic()))
        digest = hashlib.sha256()
        for part in kept:
            digest.update(part.tobytes())
        print(digest.hexdigest(), file=results)


main(int(sys.argv[1]), int(sys.argv[2]))
