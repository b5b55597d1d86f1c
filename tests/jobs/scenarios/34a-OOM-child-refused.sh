#!/bin/bash
#SBATCH --mem=400M --mem-guard
/jobs/eat.bin 800
echo went on
