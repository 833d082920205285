"""seccomp_listener.py SOCKET: print the state that a runtime sends, and fail the first call with EDOM."""

import errno
import fcntl
import os
import socket
import struct
import sys

NOTIF_RECV = 0xC0502100
NOTIF_SEND = 0xC0182101

server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1] + "~")
server.listen()
os.rename(sys.argv[1] + "~", sys.argv[1])

state, (listener,), _, _ = socket.recv_fds(server.accept()[0], 65536, 1)
print(state.decode(), flush=True)

request = bytearray(80)
fcntl.ioctl(listener, NOTIF_RECV, request)
fcntl.ioctl(listener, NOTIF_SEND, struct.pack("8sqiI", request[:8], 0, -errno.EDOM, 0))
