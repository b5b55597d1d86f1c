"""real_use.py MANNER: uses memory in that manner, and says whether it got it."""
import mmap
import os
import subprocess
import sys
import threading
import time

MIB = 1 << 20


def asks():
    try:
        bytearray(150 * MIB)
        print("got it", flush=True)
    except MemoryError:
        print("refused", flush=True)


def reserves():
    untouched = [bytes(100 * MIB) for _ in range(10)]
    asks()
    return untouched


def forks():
    shared = bytearray(80 * MIB)
    for _ in range(4):
        if os.fork() == 0:
            # A request makes the guard count this process.
            bytearray(2 * MIB)
            time.sleep(20)
            os._exit(0)
    time.sleep(2)
    asks()
    return shared


def shares():
    other = subprocess.Popen(["/jobs/eat.bin", "160", "600"])
    while int(open(f"/proc/{other.pid}/statm").read().split()[1]) < 160 * 256:
        time.sleep(0.2)
    asks()
    other.kill()
    other.wait()
    asks()


def grows_in_thread():
    def grow():
        blocks = []
        try:
            while True:
                blocks.append(bytearray(60000))
        except MemoryError:
            blocks.clear()
            print("refused")

    threading.Thread(target=grow).start()


def grows_between_mappings():
    blocks = []
    try:
        while True:
            blocks.append(bytearray(600000))
            # The kernel is asked for this too, but it is not the heap's.
            mmap.mmap(-1, 2 * MIB).close()
    except MemoryError:
        blocks.clear()
        print("refused")


def maps_without_reserve():
    # As jemalloc maps. The kernel asks our guard nothing about this.
    no_reserve = 0x4000
    pages = mmap.mmap(-1, 2000 * MIB, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    for offset in range(0, int(sys.argv[2]) * MIB, 4096):
        pages[offset] = 1
    print("got it")


def is_orphaned():
    ended, held_open = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            time.sleep(1)
            held = bytearray(150 * MIB)
            asks()
            held.clear()
        os._exit(0)
    os.close(held_open)
    os.read(ended, 1)


globals()[sys.argv[1].replace("-", "_")]()
