# shellcheck shell=bash
# 1,000 random kills of a daemon under load, with its database on this machine's disk.

# shellcheck disable=SC2119 # the default cluster
cluster_up
root sh -c 'cd /home && python3 /jobs/killer.py 1000 1'
