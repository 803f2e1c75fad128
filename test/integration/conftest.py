"""Fixtures for tests that need more than one session, another program or a file."""

import itertools
import os
import socket
import subprocess
from pathlib import Path

import psycopg2
import pytest

ROOT = Path(__file__).resolve().parents[2]
numbers = itertools.count(1)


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

    def another(self, **parameters):
        return Session(**self.parameters | parameters)

    def psql(self, script, *options):
        command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", self.connection.dsn, *options]
        done = subprocess.run(command, input=script, capture_output=True, text=True, cwd=ROOT)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def new_database():
    """Makes empty databases, without the extension."""

    def create(**parameters):
        name = f"test_{os.getpid()}_{next(numbers)}"
        Session(**parameters).run(f"CREATE DATABASE {name}")
        return Session(**parameters, dbname=name)

    return create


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


@pytest.fixture
def data():
    """The folder of real data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ENVYFREE_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder
