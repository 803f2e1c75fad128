"""Fixtures for tests that need more than one session, another program or a file."""

import io
import itertools
import os
import re
import socket
import subprocess
import time
from pathlib import Path

import pandas as pd
import psycopg2
import pytest

ROOT = Path(__file__).resolve().parents[2]
numbers = itertools.count(1)

MEASURES_MEMORY = [
    pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs /proc"),
    pytest.mark.skipif("SERVER_PRELOAD" in os.environ, reason="a sanitizer holds on to freed memory"),
]

many_fits = pytest.mark.skipif("SERVER_PRELOAD" in os.environ, reason="many fits, which a sanitizer slows tenfold")


class Session:
    """An autocommit connection. Keyword arguments are libpq's."""

    def __init__(self, **parameters):
        self.parameters = parameters
        self.connection = psycopg2.connect(**parameters)
        self.connection.autocommit = True

    def rows(self, query, *arguments):
        with self.connection.cursor() as cursor:
            cursor.execute(query, arguments or None)
            return cursor.fetchall() if cursor.description else None

    run = rows

    def value(self, query, *arguments):
        ((value,),) = self.rows(query, *arguments)
        return value

    def records(self, query, *arguments):
        """The rows as dicts."""
        return [row for (row,) in self.rows(f"SELECT to_jsonb(t) FROM ({query}) t", *arguments)]

    def load(self, name, **columns):
        """Makes a table from lists or NumPy arrays. None and NaN become NULL."""
        frame = pd.DataFrame(columns)
        types = {"i": "integer", "f": "float8", "b": "boolean"}
        declared = ", ".join(f"{column} {types.get(frame[column].dtype.kind, 'text')}" for column in frame)
        self.run(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({declared})")
        self.connection.cursor().copy_expert(
            f"COPY {name} FROM STDIN CSV HEADER", io.StringIO(frame.to_csv(index=False))
        )

    def another(self, **parameters):
        return Session(**self.parameters | parameters)

    def psql(self, script, *options, folder=ROOT):
        command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", self.connection.dsn, *options]
        done = subprocess.run(command, input=script, capture_output=True, text=True, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def dump(self):
        return shell("pg_dump", self.connection.dsn)


def shell(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout.strip()


def scripts_folder():
    """Where the sandbox's servers find the extension's scripts."""
    return Path(os.environ["SANDBOX_DESTDIR"] + shell(os.environ["PG_CONFIG"], "--sharedir")) / "extension"


def memory_kb(db):
    """A backend's own memory, now and at its peak."""
    status = Path(f"/proc/{db.connection.get_backend_pid()}/status").read_text()
    kb = {name: int(size) for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}
    return kb["RssAnon"], kb["VmHWM"] - kb["RssShmem"] - kb["RssFile"]


def wait_for(session, query):
    """Returns the query's value once it is true."""
    deadline = time.monotonic() + 150
    while not (value := session.value(query)):
        assert time.monotonic() < deadline, query
        time.sleep(0.01)
    return value


@pytest.fixture
def new_database():
    """Makes empty databases, without the extension. `options` are those of CREATE DATABASE."""
    names = []

    def create(options="", **parameters):
        name = f"test_{os.getpid()}_{next(numbers)}"
        Session(**parameters).run(f"CREATE DATABASE {name} {options}")
        if not parameters:
            names.append(name)
        return Session(**parameters, dbname=name)

    yield create
    for name in names:
        Session().run(f"DROP DATABASE IF EXISTS {name} (FORCE)")


@pytest.fixture
def db(new_database):
    session = new_database()
    session.run("CREATE EXTENSION envyfree")
    yield session
    session.connection.close()


@pytest.fixture(scope="module")
def start_server():
    """Starts further servers in the sandbox; returns a session on each one's `postgres` database."""
    started = []

    def start(*settings, name=None, loopback=False):
        port = 5432 + next(numbers)
        if loopback:
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            settings += ("listen_addresses='127.0.0.1'",)
        name = name or f"server{port}"
        subprocess.run([ROOT / "scripts/start-server", name, str(port), *settings], check=True)
        started.append(name)
        return Session(port=port)

    yield start
    for name in started:
        subprocess.run([ROOT / "scripts/as-server", "pg_ctl", "-s", "-D", name, "-m", "fast", "stop"], check=False)


def data_folder():
    """The folder of real data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ENVYFREE_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder


@pytest.fixture
def data():
    return data_folder()
