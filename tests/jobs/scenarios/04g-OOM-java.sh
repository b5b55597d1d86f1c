#!/bin/bash
#SBATCH --mem=600M --mem-guard
java /jobs/Grow.java
