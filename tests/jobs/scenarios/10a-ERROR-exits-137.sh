#!/bin/bash
#SBATCH --mem=400M
exit 137
