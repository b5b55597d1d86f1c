#!/bin/bash
#SBATCH --time=1
dd if=/dev/slow-disk of=/dev/null bs=64k iflag=direct
