#!/bin/bash
#SBATCH --mem=600M
# The kernel picks this process first, once something outside the job fills the node.
echo ready
choom -n 1000 -- /jobs/eat.bin 100 600
