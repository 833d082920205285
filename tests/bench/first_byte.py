#!/usr/bin/python3
"""The client of secret.py. It prints the median time to a reply's first byte, in ms, on one connection."""

import os
import socket
import ssl
import statistics
import sys
import time

REQUESTS = 200
HOST = "api.test"
REQUEST = f"POST /bytes/100 HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: 1000\r\n\r\n".encode() + bytes(1000)


def connect() -> socket.socket:
    if url := os.environ.get("BENCH_BASE_URL"):
        return socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])))
    return ssl.create_default_context().wrap_socket(socket.create_connection((HOST, 443)), server_hostname=HOST)


def first_byte_ms(connection: socket.socket) -> float:
    start = time.perf_counter()
    connection.sendall(REQUEST)
    reply = connection.recv(4096)
    elapsed = time.perf_counter() - start
    while not reply.endswith(b"\r\n0\r\n\r\n"):
        reply += connection.recv(4096) or sys.exit(f"bench: the reply ended early: {reply!r}")
    return elapsed * 1000


if __name__ == "__main__":
    with connect() as warm:
        first_byte_ms(warm)
        print(statistics.median(first_byte_ms(warm) for _ in range(REQUESTS)))
