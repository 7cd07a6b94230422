"""Real PostgreSQL and PgBouncer servers in temporary directories, bound to 127.0.0.1."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from harness.server import STARTUP_TIMEOUT, find_free_port

PG_CTL = shutil.which("pg_ctl")
PGBOUNCER = shutil.which("pgbouncer")
USER, PASSWORD = "catlr", "s3cret-pa55word"
# Both servers refuse to run as root.
SYSTEM_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
PGBOUNCER_CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


class Postgres:
    """A cluster in `directory`, which can be stopped and started again on the same port."""

    def __init__(self, directory):
        self.directory, self.port = directory, find_free_port()
        self._database_numbers = itertools.count()
        (directory / "password").write_text(PASSWORD)
        if SYSTEM_USER:
            for path in (directory, directory / "password"):
                shutil.chown(path, SYSTEM_USER)
        options = f"-U {USER} --pwfile=password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        self._run_pg_ctl("initdb", "-o", options)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        self._run_pg_ctl("start", "--wait", "--log=log", "-o", options)

    def stop(self):
        """Stop without a checkpoint, as a crash does."""
        self._run_pg_ctl("stop", "--wait", "--mode=immediate")

    @property
    def is_running(self):
        return (self.directory / "data/postmaster.pid").exists()

    def create_database(self):
        """Return the URL of a new, empty database."""
        name = f"test{next(self._database_numbers)}"
        server_url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server_url}/{name}"

    def _run_pg_ctl(self, *arguments):
        command = [PG_CTL, "--silent", "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.directory, user=SYSTEM_USER, check=True)


@contextmanager
def run_postgres():
    """Yield a running `Postgres`, and remove it on exit."""
    with tempfile.TemporaryDirectory() as directory:
        postgres = Postgres(Path(directory))
        postgres.start()
        try:
            yield postgres
        finally:
            if postgres.is_running:
                postgres.stop()


@contextmanager
def run_pgbouncer(database_url):
    """Yield the URL of a transaction pooler in front of `database_url`, and stop it on exit."""
    server_port, port = urlsplit(database_url).port, find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        configuration = PGBOUNCER_CONFIGURATION.format(server_port=server_port, port=port)
        Path(directory, "pgbouncer.ini").write_text(configuration)
        Path(directory, "users.txt").write_text(f'"{USER}" "{PASSWORD}"\n')
        if SYSTEM_USER:
            shutil.chown(directory, SYSTEM_USER)
        command = [PGBOUNCER, "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=directory, user=SYSTEM_USER) as process:
            try:
                url = database_url.replace(f":{server_port}/", f":{port}/")
                _wait_until_connectable(url)
                yield url
            finally:
                process.kill()


def _wait_until_connectable(url):
    deadline = time.monotonic() + STARTUP_TIMEOUT
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
