#!/bin/bash
#SBATCH --mem=100M
/jobs/eat.bin 300 600
