#!/usr/bin/python3
"""terminal.py [STEP...] -- CMD...: run CMD on a new 24x80 terminal, as a person would.

    expect:TEXT      wait until TEXT is shown, after whatever was last expected
    send:TEXT        type TEXT, with escapes such as \\n and \\x03
    resize:ROWSxCOLS
    hangup           close the terminal

Prints what the terminal showed, without carriage returns. Exits as CMD did, or with 99 if a wait ran out.
"""

import fcntl
import os
import select
import signal
import struct
import sys
import termios
import time

PATIENCE = int(os.environ.get("PATIENCE", "30"))


class Terminal:
    def __init__(self, command: list[str]) -> None:
        self.master, slave = os.openpty()
        self.shown = b""
        self.matched = 0
        self.resize("24x80")
        self.pid = os.fork()
        if self.pid == 0:
            os.login_tty(slave)
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execvp(command[0], command)
        os.close(slave)

    def read(self, deadline: float) -> bool:
        """False once nothing has the terminal open."""
        if not select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0]:
            raise TimeoutError
        try:
            data = os.read(self.master, 65536)
        except OSError:
            return False
        self.shown += data.replace(b"\r", b"")
        return bool(data)

    def expect(self, text: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while (at := self.shown.find(text.encode(), self.matched)) < 0:
            if not self.read(deadline):
                raise EOFError
        self.matched = at + len(text.encode())

    def send(self, text: str) -> None:
        os.write(self.master, text.encode().decode("unicode_escape").encode("latin-1"))

    def resize(self, size: str) -> None:
        rows, columns = map(int, size.split("x"))
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def hangup(self, _: str) -> None:
        os.close(self.master)
        self.master = -1

    def wait(self) -> int:
        deadline = time.monotonic() + PATIENCE
        while self.master >= 0 and self.read(deadline):
            pass
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return code if code >= 0 else 128 - code


def main() -> int:
    split = sys.argv.index("--")
    terminal = Terminal(sys.argv[split + 1 :])
    actions = {"expect": terminal.expect, "send": terminal.send, "resize": terminal.resize, "hangup": terminal.hangup}
    try:
        for step in sys.argv[1:split]:
            action, _, argument = step.partition(":")
            actions[action](argument)
        step = "the end"
        return terminal.wait()
    except (TimeoutError, EOFError):
        terminal.shown += f"\nterminal.py: gave up waiting at {step}\n".encode()
        os.kill(terminal.pid, signal.SIGKILL)
        return 99
    finally:
        sys.stdout.buffer.write(terminal.shown)


if __name__ == "__main__":
    sys.exit(main())
