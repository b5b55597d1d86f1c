#!/bin/bash
#SBATCH --mem=100M
/jobs/eat.bin 400 2>/dev/null || exit 2
