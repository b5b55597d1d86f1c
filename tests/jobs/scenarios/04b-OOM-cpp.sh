#!/bin/bash
#SBATCH --mem=400M --mem-guard
/jobs/vector.bin
