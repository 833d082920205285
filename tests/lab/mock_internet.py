#!/usr/bin/python3
"""The lab's whole outside world. It returns once it listens, and logs all that arrives to /run/outside.log.

At 198.51.100.2 and 2001:db8:1::2:

    service           answer                              log line
    TCP 80 and 8080   "outside"                           http HOST PATH
    TCP 7             an echo                             tcp TEXT
    UDP 7             an echo                             udp TEXT
    UDP 53            these addresses, for every name     dns NAME
    ICMP echo         the kernel's                        icmp SOURCE

Lines of "ADDRESS NAME" in /run/outside.hosts give a name other addresses. All of 203.0.113.0/24 and
2001:db8:2::/64 ends in this namespace too, for tests to start their own servers on.
"""

import contextlib
import http.server
import os
import socket
import socketserver
import struct
import threading
from collections.abc import Callable
from pathlib import Path

ADDRESSES = {socket.AF_INET: "198.51.100.2", socket.AF_INET6: "2001:db8:1::2"}
RECORD_FAMILIES = {1: socket.AF_INET, 28: socket.AF_INET6}
LOG = Path("/run/outside.log")
HOSTS = Path("/run/outside.hosts")


def log(line: str) -> None:
    with LOG.open("a") as file:
        file.write(line + "\n")


def text(data: bytes) -> str:
    return repr(data.strip()[:200])[2:-1]


def addresses_of(name: str, family: socket.AddressFamily) -> list[str]:
    entries = [line.split() for line in HOSTS.read_text().splitlines()]
    listed = [entry[0] for entry in entries if name.lower() in entry[1:]]
    return [address for address in listed or ADDRESSES.values() if (":" in address) == (family == socket.AF_INET6)]


def dns_answer(query: bytes) -> bytes:
    labels, at = [], 12
    while query[at]:
        labels.append(text(query[at + 1 : at + 1 + query[at]]))
        at += 1 + query[at]
    name = ".".join(labels)
    log(f"dns {name}")
    (kind,) = struct.unpack_from("!H", query, at + 1)
    family = RECORD_FAMILIES.get(kind)
    found = [socket.inet_pton(family, address) for address in addresses_of(name, family)] if family else []
    header = query[:2] + struct.pack("!5H", 0x8180, 1, len(found), 0, 0)
    records = (struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(data)) + data for data in found)
    return header + query[12 : at + 5] + b"".join(records)


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        log(f"http {self.headers['Host']} {self.path}")
        self.send_response(200)
        self.send_header("Content-Length", "8")
        self.end_headers()
        self.wfile.write(b"outside\n")


class StreamEcho(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        while data := self.request.recv(65536):
            log(f"tcp {text(data)}")
            self.request.sendall(data)


class DatagramEcho(socketserver.DatagramRequestHandler):
    def handle(self) -> None:
        data = self.rfile.read()
        log(f"udp {text(data)}")
        self.wfile.write(data)


class Resolver(socketserver.DatagramRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(IndexError, struct.error):
            self.wfile.write(dns_answer(self.rfile.read()))


def ping_logger(family: socket.AddressFamily) -> Callable[[], None]:
    is_ipv4 = family == socket.AF_INET
    raw = socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_ICMP if is_ipv4 else socket.IPPROTO_ICMPV6)

    def serve() -> None:
        while True:
            packet, peer = raw.recvfrom(65536)
            # Only an IPv4 raw socket delivers the IP header.
            if packet[(packet[0] & 15) * 4] == 8 if is_ipv4 else packet[0] == 128:
                log(f"icmp {peer[0]}")

    return serve


def listen(family: socket.AddressFamily) -> list[Callable[[], None]]:
    class Tcp(socketserver.ThreadingTCPServer):
        address_family = family
        request_queue_size = 128

    class Udp(socketserver.UDPServer):
        address_family = family

    address = ADDRESSES[family]
    servers = [
        Tcp((address, 80), Page),
        Tcp((address, 8080), Page),
        Tcp((address, 7), StreamEcho),
        Udp((address, 7), DatagramEcho),
        Udp((address, 53), Resolver),
    ]
    return [ping_logger(family), *(server.serve_forever for server in servers)]


def main() -> None:
    LOG.touch()
    HOSTS.touch()
    loops = [loop for family in ADDRESSES for loop in listen(family)]
    if os.fork() == 0:
        os.setsid()
        for loop in loops:
            threading.Thread(target=loop).start()


if __name__ == "__main__":
    main()
