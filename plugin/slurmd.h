/* As slurmd starts, which it also does after a reboot and, from 23.11 on, a reconfigure. */
#pragma once

void slurmd_start(int argc, char **argv);
