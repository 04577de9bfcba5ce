"""After every fault the same must hold: see `whole`."""

import shutil

import pytest

from tests.rig import toy
from tests.rig.cluster import Cluster
from tests.rig.command import wait_until
from worker.app import TASKS_AFTER_RUN

COUNT = 60

FIGURES = """
    SELECT regexp_replace(file, '.*/', ''), position, x1, y1, x2, y2, joint, x, y
    FROM artworks JOIN figures USING (artwork_id) JOIN keypoints USING (figure_id) ORDER BY 1, 2, 7
"""


@pytest.fixture
def pictures(tmp_path):
    return toy.write(tmp_path / "pictures", COUNT)


@pytest.fixture(scope="session")
def stopped_servers(tmp_path_factory):
    """The folder of a cluster's servers, with a migrated database. Copying it is much quicker than making one."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        return cluster.postgres.settings.home


@pytest.fixture
def cluster(tmp_path, stopped_servers):
    shutil.copytree(stopped_servers, tmp_path / stopped_servers.name)
    with Cluster(tmp_path) as cluster:
        yield cluster


class Gate:
    """Holds the worker that meets picture 20, until it is opened."""

    def __init__(self, path):
        self.path = path
        self.environment = {"TOY_GATE": str(path)}
        path.mkdir()

    def reached(self):
        """The pid of the process that is held."""
        return int(wait_until(lambda: next(self.path.iterdir(), None)).name)

    def open(self):
        self.path.rename(f"{self.path}.open")


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")


@pytest.fixture(scope="session")
def undisturbed(new_artpose, tmp_path_factory):
    artpose = new_artpose()
    artpose(
        "run",
        toy.write(tmp_path_factory.mktemp("pictures"), COUNT),
        "--models",
        toy.MODEL,
        "--no-flower",
        "--no-report",
    )
    assert artpose.sql("SELECT count(*) FROM figures") == [(COUNT,)]
    return artpose.sql(FIGURES)


@pytest.fixture
def whole(undisturbed):
    """Checks that each image is final, the figures are an undisturbed run's, and each corpus job ran once."""

    def check(artpose, failed=()):
        states = dict(artpose.sql("SELECT file, status FROM artworks"))
        assert len(states) == COUNT + len(failed)
        assert {file: state for file, state in states.items() if state != "done"} == dict.fromkeys(failed, "failed")
        assert artpose.sql(FIGURES) == undisturbed
        assert artpose.sql("SELECT (SELECT count(*) FROM store.queue), count(*) FROM analyses") == [(0, 1)]
        jobs = artpose.sql("SELECT task, status FROM store.jobs ORDER BY job_id")
        assert jobs == [(task, "done") for task in TASKS_AFTER_RUN]

    return check
