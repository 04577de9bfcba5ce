"""Real servers and the real command, for every test."""

import csv
import io
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from sqlalchemy import text

from db.engine import connect, plain_url
from migrations import schema
from orchestrator.servers.postgres import Postgres
from orchestrator.settings import Settings

ROOT = Path(__file__).parent.parent

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is not in the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """A function that gives an engine on a new database, migrated unless told otherwise."""
    server = Postgres(Settings(home=tmp_path_factory.mktemp("postgres")))
    numbers = itertools.count()
    with server.shared():
        template = connect(server.url)
        schema.upgrade(template)
        template.dispose()
        admin = connect(plain_url(template).replace("/artpose?", "/postgres?"))

        def create(migrated=True):
            name = f"test_{next(numbers)}"
            with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(text(f"CREATE DATABASE {name} TEMPLATE {'artpose' if migrated else 'template0'}"))
            return connect(plain_url(template).replace("/artpose?", f"/{name}?"))

        yield create
        admin.dispose()


@pytest.fixture
def engine(new_database):
    engine = new_database()
    yield engine
    engine.dispose()


class Artpose:
    """The command as a user types it: `artpose("run", folder)` returns the finished process."""

    def __init__(self, home, engine=None):
        self.home, self.engine = home, engine
        self.env = {name: value for name, value in os.environ.items() if not name.endswith(("_URL", "ARTPOSE_HOME"))}
        self.env |= {"ARTPOSE_HOME": str(home), "PYTHONPATH": str(ROOT), "COLUMNS": "200"}
        if engine:
            self.env["ARTPOSE_DATABASE_URL"] = plain_url(engine)

    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "orchestrator", *map(str, arguments)]

    def __call__(self, *arguments, check=True, **options):
        done = subprocess.run(self.command(*arguments), env=self.env, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def sql(self, query):
        """Rows as tuples: typed, straight from the test's database, or else as text from `artpose sql`."""
        if self.engine is None:
            return [tuple(row) for row in csv.reader(io.StringIO(self("sql", query, "--csv").stdout))][1:]
        with self.engine.connect() as connection:
            return [tuple(row) for row in connection.execute(text(query))]


@pytest.fixture(scope="session")
def new_artpose(new_database, tmp_path_factory):
    """A function that gives the command with a home and a database of its own, for fixtures of any scope."""
    return lambda: Artpose(tmp_path_factory.mktemp("home"), new_database())


@pytest.fixture
def artpose(engine, tmp_path):
    """The command on the database of `engine`, with a local broker and local workers."""
    return Artpose(tmp_path / "home", engine)


@pytest.fixture
def local_artpose(tmp_path):
    """The command with no URL set, in a private home with spaces in its path."""
    private = tmp_path / "a private home"
    private.mkdir(mode=0o700)
    artpose = Artpose(private / "artpose data")
    yield artpose
    artpose("down")
