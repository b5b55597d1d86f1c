/* Slurm's generic resources, such as GPUs. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Has a node with "gpu:a100:4(S:0-1),fpga:1" its share of "gres/gpu:a100:2", spread over that many
 * nodes? What cannot be read is taken to be there.
 */
bool gres_satisfy(const char *node_gres, const char *wanted, int64_t nodes);
