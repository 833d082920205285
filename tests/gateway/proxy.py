#!/usr/bin/python3
"""proxy.py PORT: a careless forwarding proxy, which prints every line that it is sent.

It permits no CONNECT. It ignores "Connection: close" for a second, and answers without reading a request's body, so
it would take anything further on a connection for a request.
"""

import socketserver
import sys


class Proxy(socketserver.StreamRequestHandler):
    timeout = 1

    def handle(self) -> None:
        status = b""
        try:
            for line in self.rfile:
                print(line.decode().rstrip(), flush=True)
                if not status:
                    status = b"403 Forbidden" if line.startswith(b"CONNECT") else b"200 OK"
                elif line == b"\r\n":
                    self.wfile.write(b"HTTP/1.1 %s\r\nContent-Length: 8\r\n\r\nproxied\n" % status)
                    status = b""
        except TimeoutError:
            pass


socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Proxy).serve_forever()
