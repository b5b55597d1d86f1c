#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c 'chunks = [b"x" * (i + 8_000_000) for i in range(500)]'
