"""The first byte of a streamed reply on a warm connection, through a secret's port and straight over TLS."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

from measure import Row, Sample, output_of

TESTS = Path(__file__).resolve().parents[1]
CLIENT = "/usr/local/bin/first_byte.py"
JAIL = ["env", "BENCH_KEY=dummy", "agent-jail", "--secret=BENCH_KEY=https://api.test"]


@contextmanager
def mock_api() -> Iterator[None]:
    """It ends with the lab."""
    shutil.copy(TESTS / "bench/first_byte.py", CLIENT)
    script = f"bats_require_minimum_version() {{ :; }}; source {TESTS}/agents/agents.bash; start_api"
    subprocess.run(["bash", "-ec", script], check=True)
    with chdir(tempfile.mkdtemp()):
        yield


def first_byte(*before: str) -> Sample:
    return {"ms": float(output_of(*before, CLIENT))}


ROWS = {
    "secret": Row(
        "first byte of a reply",
        {"agent-jail": partial(first_byte, *JAIL), "direct": first_byte},
        10,
        "direct",
        mock_api,
    )
}
