"""A start with isolation=vm, beside a boot of the same kernel that does nothing. Both are emulated."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from jail import JAIL, SOURCE, in_project
from measure import Row, Sample, call, output_of, timed

BARE_MACHINE = "-accel tcg -machine q35 -bios qboot.rom -m 512 -nodefaults -display none -no-reboot"


@cache
def kernel() -> str:
    return str(next(Path(output_of(f"{SOURCE}/tests/vm/kernel"), "boot").glob("vmlinuz-*")))


@cache
def bare_initramfs() -> str:
    directory = Path(tempfile.mkdtemp())
    shutil.copy("/bin/busybox", directory / "reboot")
    output_of("sh", "-c", 'cd "$0" && echo reboot | busybox cpio -o -H newc >initramfs 2>/dev/null', directory)
    return str(directory / "initramfs")


def bare() -> Sample:
    files = ["-kernel", kernel(), "-initrd", bare_initramfs()]
    options = ["-append", "quiet no_timer_check reboot=t rdinit=/reboot -- -f"]
    return timed(lambda: call("/usr/bin/qemu-system-x86_64", *BARE_MACHINE.split(), *files, *options))


def jailed() -> Sample:
    """Every start warns of the emulation."""
    with tempfile.TemporaryFile() as errors:
        ours = os.dup(2)
        os.dup2(errors.fileno(), 2)
        try:
            return in_project(10, *JAIL, "--isolation=vm", f"--vm-kernel={kernel()}", "true")
        finally:
            os.dup2(ours, 2)
            os.close(ours)
            errors.seek(0)
            os.write(2, b"".join(line for line in errors if b"software emulation" not in line))


ROWS = {"vm": Row("true in a guest", {"agent-jail": jailed, "bare kernel": bare}, 5, "bare kernel")}
