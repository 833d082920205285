#!/usr/bin/python3
"""mock_api.py CERTIFICATE ADDRESS: an HTTPS server that logs each request to /run/api.log as a line of JSON.

/stream        an event, and a second one once /release has been asked for
/redirect      307 to https://other.test/
/bytes/N       N zero bytes
a model's API  see mock_models.py
anything else  the size and SHA-256 of the body
"""

import hashlib
import http.server
import json
import ssl
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

import mock_models

LOG = Path("/run/api.log")
released = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self) -> bytes:
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, kind: str, chunks: Iterable[bytes], status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        if status == 307:
            self.send_header("Location", "https://other.test/")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def held_stream(self) -> Iterable[bytes]:
        yield b"data: first\n\n"
        released.wait()
        yield b"data: second\n\n"

    def serve(self) -> None:
        body = self.read_body()
        headers = [f"{name.lower()}: {value}" for name, value in self.headers.items()]
        entry = {"method": self.command, "path": self.path, "headers": headers, "peer": self.client_address[1]}
        with LOG.open("a") as log:
            log.write(json.dumps(entry) + "\n")

        if self.path == "/release":
            released.set()
        if self.path == "/stream":
            self.reply("text/event-stream", self.held_stream())
        elif self.path == "/redirect":
            self.reply("text/plain", [], 307)
        elif self.path.startswith("/bytes/"):
            self.reply("application/octet-stream", [bytes(int(self.path.removeprefix("/bytes/")))])
        elif answer := mock_models.answer(self.path, body):
            self.reply(*answer)
        else:
            self.reply("text/plain", [f"{len(body)} {hashlib.sha256(body).hexdigest()}\n".encode()])

    do_GET = do_POST = do_PUT = do_TRACE = do_CONNECT = serve


def main() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    server = http.server.ThreadingHTTPServer((sys.argv[2], 443), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    LOG.touch()
    server.serve_forever()


if __name__ == "__main__":
    main()
