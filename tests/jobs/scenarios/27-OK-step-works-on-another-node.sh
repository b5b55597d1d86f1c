#!/bin/sh
#SBATCH -N2 --stall-limit=8s
srun -N1 -n1 -w n2 timeout 20 sha256sum /dev/zero
exit 0
