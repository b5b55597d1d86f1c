#!/bin/bash
#SBATCH --mem=400M --mem-guard
echo 'Error: cannot allocate vector of size 7.5 Gb'
exit 1
