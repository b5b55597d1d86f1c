#!/bin/bash
#SBATCH --mem=400M --mem-guard
# shellcheck disable=SC2016 # the variables are for Perl
perl -e 'push @chunks, "x" x (8e6 + $_) for 1 .. 500'
