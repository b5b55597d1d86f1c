/* The plugin's side of the kernel's witness of refused allocations. */
#pragma once

#include "bpf/witness_map.h"

#include <stdbool.h>

/* In slurmd, as it starts. */
void witness_switch(bool on);

/* Has this slurmstepd's descendants watched. Returns a descriptor for the rest, or -1. */
int witness_enrol(bool is_guarded);
bool witness_read(int fd, struct witness_entry *entry);
void witness_leave(int fd);
