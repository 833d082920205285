#!/usr/bin/python3
"""Time the first byte of a streamed reply on a warm connection, through a secret's port and straight over TLS.

`make bench` runs this in a lab. Each round runs the same client in a jail and outside one. Figures are medians.
"""

import os
import shutil
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

ROUNDS = 10
REQUESTS = 200
HOST = "api.test"
REQUEST = f"POST /bytes/100 HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: 1000\r\n\r\n".encode() + bytes(1000)


def first_byte_ms(connection: socket.socket) -> float:
    start = time.perf_counter()
    connection.sendall(REQUEST)
    reply = connection.recv(4096)
    elapsed = time.perf_counter() - start
    while not reply.endswith(b"\r\n0\r\n\r\n"):
        reply += connection.recv(4096) or sys.exit(f"bench: the reply ended early: {reply!r}")
    return elapsed * 1000


def client() -> None:
    if url := os.environ.get("BENCH_BASE_URL"):
        connection = socket.create_connection(("127.0.0.1", urlsplit(url).port))
    else:
        context = ssl.create_default_context()
        connection = context.wrap_socket(socket.create_connection((HOST, 443)), server_hostname=HOST)
    first_byte_ms(connection)
    print(statistics.median(first_byte_ms(connection) for _ in range(REQUESTS)))


def main() -> None:
    script = shutil.copy(__file__, "/usr/local/bin/bench-secret")
    tests = Path(__file__).resolve().parents[1]
    api = f"bats_require_minimum_version() {{ :; }}; source {tests}/agents/agents.bash; start_api"
    subprocess.run(["bash", "-ec", api], check=True)

    os.chdir(tempfile.mkdtemp())
    paths = [["env", "BENCH_KEY=dummy", "agent-jail", f"--secret=BENCH_KEY=https://{HOST}"], []]
    samples = [[float(subprocess.check_output([*path, script, "client"])) for path in paths] for _ in range(ROUNDS)]
    through, direct = (statistics.median(column) for column in zip(*samples, strict=True))
    print(f"{'':32}{'secret':>18}{'direct TLS':>18}{'added':>18}")
    print(f"{'first byte, warm, ms':32}{through:18.3f}{direct:18.3f}{through - direct:18.3f}")


if __name__ == "__main__":
    client() if sys.argv[1:] == ["client"] else main()
