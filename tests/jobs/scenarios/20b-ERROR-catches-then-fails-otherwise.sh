#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c '
try:
    bytearray(2 ** 33)
except MemoryError:
    pass
int("x")'
