#!/bin/bash
#SBATCH --time=1
while :; do :; done
