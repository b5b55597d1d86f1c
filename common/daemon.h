/* The daemon shares its program file with the command, which knows no more of it than this. */
#pragma once

#include <stdbool.h>

#define DAEMON_USER "retryd"

/* Runs until SIGTERM or SIGINT. False after a fault, which it has logged. */
bool daemon_serve(const char *config_path);
