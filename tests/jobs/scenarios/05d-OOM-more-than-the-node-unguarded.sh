#!/bin/bash
#SBATCH --mem=400M
/jobs/eat.bin 500000 0 500000 2>/dev/null
