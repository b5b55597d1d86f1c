#!/bin/bash
#SBATCH --mem=400M --mem-guard
printf '%s\n' 'Out of memory' 'Killed'
exit 1
