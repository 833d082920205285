#!/usr/bin/python3
"""https_server.py DIR ADDRESS: serve DIR/www on ports 443 and 8443, and log each request as the mock internet does."""

import functools
import http.server
import ssl
import sys
import threading

directory, address = sys.argv[1:]


class Files(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return "text/html" if "/simple/" in path else super().guess_type(path)

    def log_request(self, *_):
        with open("/run/outside.log", "a") as log:
            log.write(f"https {self.headers['Host']} {self.path}\n")


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(f"{directory}/cert.pem", f"{directory}/key.pem")
for port in (8443, 443):
    server = http.server.ThreadingHTTPServer((address, port), functools.partial(Files, directory=f"{directory}/www"))
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever).start()
