#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c 'raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")'
