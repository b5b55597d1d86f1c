/* A mark in the plugin's file, by which `retryd check` tells its Slurm release without loading it.
 */
#pragma once

#include <stdint.h>

#define STAMP_TEXT "retryd plugin for Slurm"

struct stamp {
    char text[sizeof STAMP_TEXT];
    uint32_t slurm_version;
};
