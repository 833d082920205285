#!/usr/bin/python3
"""Both ends of connections on which one side has finished sending.

serve PORT                 reads "SECONDS SIZE" up to the half-close, waits that long, and sends SIZE bytes
ask PORT SECONDS SIZE NAP  asks good.test for that, begins to read after NAP seconds, and prints how much came
abandon PORT COUNT         opens and closes that many connections, which the server keeps
"""

import resource
import socket
import sys
import threading
import time


def answer(client: socket.socket, seconds: int, size: int) -> None:
    time.sleep(seconds)
    with client:
        client.sendall(bytes(size))


def serve(port: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = socket.create_server(("", port), backlog=1024)
    kept = []
    while True:
        client = listener.accept()[0]
        request = client.makefile("rb").read()
        if request:
            threading.Thread(target=answer, args=(client, *map(int, request.split()))).start()
        else:
            kept.append(client)


def ask(port: int, seconds: int, size: int, nap: int) -> None:
    server = socket.create_connection(("good.test", port), timeout=seconds + 20)
    server.sendall(b"%d %d" % (seconds, size))
    server.shutdown(socket.SHUT_WR)
    time.sleep(nap)
    print(len(server.makefile("rb").read()))


def abandon(port: int, count: int) -> None:
    for _ in range(count):
        socket.create_connection(("good.test", port)).close()


globals()[sys.argv[1]](*map(int, sys.argv[2:]))
