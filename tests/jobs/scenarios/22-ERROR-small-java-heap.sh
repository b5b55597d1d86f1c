#!/bin/bash
#SBATCH --mem=1G
java -Xmx64m /jobs/Grow.java
