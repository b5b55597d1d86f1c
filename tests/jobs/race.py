"""race.py ROUNDS COMMAND...: runs them in turn, and prints each one's median milliseconds."""
import os
import shlex
import statistics
import sys
import time

commands = [shlex.split(text) for text in sys.argv[2:]]
times: list[list[float]] = [[] for _ in commands]
SILENCE = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
for _ in range(int(sys.argv[1])):
    for words, own in zip(commands, times):
        # A command may begin with RETRYD_CONF=FILE.
        settings = [word.split("=", 1) for word in words if word.startswith("RETRYD_CONF=")]
        program = words[len(settings):]
        began = time.perf_counter()
        pid = os.posix_spawnp(program[0], program, {**os.environ, **dict(settings)},
                              file_actions=SILENCE)
        if os.waitpid(pid, 0)[1] != 0:
            sys.exit(f"{program} failed")
        own.append((time.perf_counter() - began) * 1000)
print(*(f"{statistics.median(own):.2f}" for own in times))
