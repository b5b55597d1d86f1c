#!/bin/bash
#SBATCH --mem=400M --mem-guard
/jobs/eat.bin 2048 0 2048 2>/dev/null
