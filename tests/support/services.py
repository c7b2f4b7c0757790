"""Real things that tests run against: Postgres, and our own command as a process."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psycopg

HEDGEROW = str(Path(sys.executable).with_name("hedgerow"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return result


@contextmanager
def running(*arguments, **options):
    """A `hedgerow` process, ended with any children when the block is left."""
    process = subprocess.Popen(
        [HEDGEROW, *map(str, arguments)], start_new_session=True, text=True, **options
    )
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def is_ready(site):
    try:  # Plain HTTP, and to load certificates for each try would keep a core busy.
        return httpx2.get(f"{site}/healthz", trust_env=False, verify=False).status_code == 200
    except httpx2.TransportError:
        return False


@contextmanager
def serving(*arguments, port=None, **options):
    """Yield the address of a `hedgerow serve` that is ready."""
    port = port or free_port()
    site = f"http://127.0.0.1:{port}"

    def ready():
        assert process.poll() is None, "the server stopped"
        return is_ready(site)

    with running("serve", "--port", port, *arguments, **options) as process:
        wait_for(ready)
        yield site
    wait_for(lambda: not is_ready(site))


def find_postgres():
    """The folder with initdb. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).parent if found else None


class Postgres:
    """A server of our own, on loopback, in a temporary folder."""

    def __init__(self, programs, durable=False):
        self.programs, self.durable = programs, durable
        self.folder = Path(tempfile.mkdtemp(prefix="hedgerow-postgres-"))
        self.port = free_port()
        # Postgres refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "hedgerow", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync={self.durable}"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def url(self, name):
        return f"postgresql://hedgerow@127.0.0.1:{self.port}/{name}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def crash(self):
        """No checkpoint is written, so the next start replays the log."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def stop(self):
        self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )
