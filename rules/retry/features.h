/* Slurm's --constraint expressions. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Could a node with this comma list of features serve the constraint? Counts are not checked. */
bool features_satisfy(const char *features, const char *constraint);

/* Both constraints at once. Adding what is there already changes nothing. False if it does not fit.
 */
bool features_combine(char *constraint, size_t size, const char *added);
