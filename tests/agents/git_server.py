"""git_server.py PEM ADDRESS PASSWORD ROOT: serve the repositories in ROOT over HTTPS, with git-http-backend."""

import base64
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

pem, address, password, root = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def do_POST(self) -> None:
        body = self.read_body()
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"me:{password}".encode()).decode():
            self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "me",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "HTTP_GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "PATH": "/usr/bin:/bin",
        }
        answer = subprocess.run(["git", "http-backend"], input=body, env=variables, stdout=subprocess.PIPE, check=True)
        length = len(answer.stdout.partition(b"\r\n\r\n")[2])
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n" % length + answer.stdout)

    def do_GET(self) -> None:
        self.do_POST()


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(pem)
server = ThreadingHTTPServer((address, 9443), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
