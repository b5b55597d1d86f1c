#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c '
try:
    bytearray(2 ** 33)
except MemoryError:
    print("no room for the cache; going on without it")'
