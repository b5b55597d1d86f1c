#!/bin/bash
#SBATCH --time=1
sleep 600
