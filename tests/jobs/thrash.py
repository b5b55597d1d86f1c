"""thrash.py HELD_MIB FILE_MIB: keeps touching more memory than the job has room for."""
import mmap
import random
import sys
import tempfile

held = bytearray(b"x") * (int(sys.argv[1]) << 20)
with tempfile.TemporaryFile(dir=".") as file:
    for _ in range(int(sys.argv[2])):
        file.write(bytes(1 << 20))
    file.write(b"x")
    file.flush()
    mapped = mmap.mmap(file.fileno(), 0)
    mapped.madvise(mmap.MADV_RANDOM)
    while True:
        held[random.randrange(len(held))] = mapped[random.randrange(len(mapped))]
