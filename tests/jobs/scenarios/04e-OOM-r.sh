#!/bin/bash
#SBATCH --mem=400M --mem-guard
Rscript -e 'chunks <- lapply(1:500, function(i) numeric(2e6))'
