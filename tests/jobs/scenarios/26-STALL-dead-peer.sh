#!/bin/bash
#SBATCH --stall-limit=10s --time=5
python3 /jobs/peer.py silent
