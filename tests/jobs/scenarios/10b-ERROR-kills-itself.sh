#!/bin/bash
#SBATCH --mem=400M
kill -9 $$
