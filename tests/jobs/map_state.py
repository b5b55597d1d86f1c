"""Prints, for each pinned eBPF map that is named, whether it is empty. For x86-64."""
import ctypes
import errno
import struct
import sys

BPF, GET_NEXT_KEY, OBJ_GET = 321, 4, 7
libc = ctypes.CDLL(None, use_errno=True)


def bpf(command: int, request: bytes) -> int:
    return int(libc.syscall(BPF, command, request, len(request)))


for path in sys.argv[1:]:
    name = ctypes.create_string_buffer(path.encode())
    key = ctypes.create_string_buffer(64)
    fd = bpf(OBJ_GET, struct.pack("QII", ctypes.addressof(name), 0, 0))
    status = bpf(GET_NEXT_KEY, struct.pack("QQQ", fd, 0, ctypes.addressof(key)))
    print("empty" if status < 0 and ctypes.get_errno() == errno.ENOENT else "filled")
