"""The commands around the main job, on the local servers and on a cluster's."""

import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import psutil
import pytest
from sqlalchemy.exc import ProgrammingError

from db.engine import connect
from tests.rig import toy
from tests.rig.command import Artpose, wait_until
from tests.rig.gpu import fake_nvidia_smi

TOY = ("--models", toy.MODEL)


def listening(artpose):
    sockets = [each for process in artpose.processes() for each in process.net_connections()]
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}


def test_up_ingest_status_and_down(local_artpose, tmp_path):
    artpose = local_artpose
    flower = re.search(r"Flower: (\S+)", artpose("up", *TOY).stdout)[1]
    assert "up already" in artpose("up").stdout
    assert listening(artpose) == {"127.0.0.1"}
    assert "6 pictures queued" in artpose("ingest", toy.write(tmp_path / "pictures", 6), *TOY).stdout
    artpose.engine = connect(artpose("db", "url").stdout.strip())
    wait_until((artpose.home / "report" / "index.html").exists)
    status = json.loads(artpose("status", "--json").stdout)
    assert (status["done"], status["figures"], status["flower"], len(status["workers"])) == (6, 6, flower, 2)
    assert [worker["device"] for worker in status["workers"]] == [None, "CPU"]
    assert ", on the CPU: alive" in artpose("status").stdout
    assert ") on the CPU." in (artpose.home / "logs" / "up.log").read_text()
    artpose("worker", "--check")
    with httpx.Client(base_url=flower, trust_env=False) as client:
        wait_until(lambda: 'task="artpose.settle_results",type="task-succeeded"' in client.get("/metrics").text)
        assert len(client.get("/workers?json=1").json()["data"]) == 2
        wait_until(lambda: "images.tests.rig.toy" in client.get("/broker").text)
        assert client.get("/workers", headers={"Host": "museum.example"}).status_code == 421
    assert artpose("down").stdout == "artpose is down.\n"
    assert not artpose.processes()
    assert artpose.home.parent.stat().st_mode & 0o777 == 0o700


def test_a_failed_picture_is_named_and_can_be_retried(artpose, tmp_path):
    pictures = toy.write(tmp_path / "pictures", 2)
    (pictures / "bad\x1b[2J.png").write_bytes(toy.picture(5)[:60])
    (pictures / "notes.txt").write_text("not a picture")
    summary = artpose("run", pictures, *TOY, "--no-flower", "--no-analyse").stdout
    assert "2 done, 1 failed, 1 skipped, 1 figure\n" in summary
    assert "bad\\x1b[2J.png" in summary
    assert "2 done, 1 failed" in artpose("run", pictures, "--no-analyse").stdout
    assert artpose.sql("SELECT count(*) FROM store.runs") == [(1,)]
    (pictures / "bad\x1b[2J.png").write_bytes(toy.picture(5))
    assert "3 done, 0 failed, 1 skipped, 3 figures" in artpose("retry").stdout
    assert artpose.sql("SELECT * FROM analyses") == []


def test_a_run_with_a_gpu_that_torch_cannot_use_says_so_once_and_goes_on(artpose, tmp_path):
    artpose.env["PATH"] = fake_nvidia_smi(tmp_path, "0, GPU-a, 8192, GeForce GTX 1080")
    artpose.env.pop("CUDA_VISIBLE_DEVICES", None)
    done = artpose("run", toy.write(tmp_path / "pictures", 2), *TOY, "--no-flower", "--no-analyse")
    assert done.stderr.count("torch cannot use the GPU GeForce GTX 1080 (") == 1
    assert "Reading pictures on the CPU.\n" in done.stdout
    assert "2 done" in done.stdout


def test_pictures_whose_search_reached_its_bound_are_counted_and_can_be_listed(artpose, tmp_path):
    run = ("run", toy.write(tmp_path / "pictures", 3), *TOY, "--no-flower", "--no-analyse")
    assert "bound" not in artpose(*run).stdout
    with artpose.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE store.images SET search_limited = (member = '0001.png')")
    for output in (artpose(*run).stdout, artpose("status").stdout):
        query = re.search(r'In 1 picture the search for small figures reached its bound.* sql "(.*)"', output)[1]
        assert [file for _, file, _ in artpose.sql(query)] == ["0001.png"]
    assert json.loads(artpose("status", "--json").stdout)["search_limited"] == 1


def test_other_packages_with_our_names_do_not_stand_in_for_ours(artpose, tmp_path):
    """They are both in the working folder and first on the path."""
    for name in ("db", "worker", "migrations"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit(3)")
    artpose.env["PYTHONPATH"] = f"{tmp_path}:{artpose.env['PYTHONPATH']}"
    toy.write(tmp_path / "pictures", 2)
    assert "2 done" in artpose("run", "pictures", *TOY, "--no-flower", "--no-analyse", cwd=tmp_path).stdout


def test_flower_needs_a_login_beyond_loopback(artpose):
    assert "needs a login" in artpose("flower", "--host", "0.0.0.0", check=False).stderr
    flower = artpose.start("flower", ARTPOSE_FLOWER_LOGIN="ann:secret")
    url = wait_until(lambda: re.search(r"Flower: (\S+)", flower.output))[1]
    with httpx.Client(base_url=url, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/", "/metrics", "/healthcheck")] == [401, 401, 200]
        assert client.get("/metrics", auth=("ann", "secret")).status_code == 200


def test_sql(artpose):
    query = """SELECT 0.1::real AS x, '{"a": 1}'::jsonb AS j, NULL AS n, 'a%, :b' AS t, '=1+1' AS f, -2 AS m; -- end"""
    assert artpose("sql", query, "--csv").stdout == """x,j,n,t,f,m\n0.1,"{""a"": 1}",,"a%, :b",'=1+1,-2\n"""
    assert artpose("sql", "-", input="SELECT 'ab' AS t, 7 AS number").stdout == (
        "t   number\n--  ------\nab       7\n(1 row)\n"
    )
    assert "Add --write" in artpose("sql", "COMMIT; CREATE TABLE notes ()", check=False).stderr
    assert artpose("sql", "CREATE TABLE notes ()", "--write").stdout == "CREATE TABLE\n"
    assert 'relation "figure" does not exist' in artpose("sql", "TABLE figure", check=False).stderr


def test_a_clusters_database_is_migrated_only_when_asked(new_database, tmp_path):
    artpose = Artpose(tmp_path / "home", new_database(migrated=False))
    assert (
        artpose("status", check=False).stderr == "The database has no artpose tables yet. Run `artpose db migrate`.\n"
    )
    artpose("db", "migrate")
    assert "No pictures yet" in artpose("status").stdout
    assert not artpose.home.exists()


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("ARTPOSE_DATABASE_URL", "nonsense", "must look like postgresql://"),
        ("ARTPOSE_DATABASE_URL", "postgresql://u:secret@/db?host={tmp}", "Check ARTPOSE_DATABASE_URL"),
        ("ARTPOSE_DATABASE_URL", "postgresql://u:secret@/db?host={tmp}&ssl=on", 'option "ssl"'),
        ("ARTPOSE_SERVER_BIN", "{tmp}", "has no initdb"),
        ("ARTPOSE_PICTURE_SECONDS", "long", "ARTPOSE_PICTURE_SECONDS cannot be 'long'"),
        ("ARTPOSE_HOME", "/dev/null/home", "Not a directory"),
    ],
)
def test_a_setup_error_is_one_line(local_artpose, tmp_path, variable, value, message):
    local_artpose.env[variable] = value.format(tmp=tmp_path)
    done = local_artpose("db", "migrate", check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert message in done.stderr and "secret" not in done.stderr


def test_a_backup_restores_whole_into_a_new_home(artpose, local_artpose, tmp_path):
    artpose("run", toy.write(tmp_path / "pictures", 6), *TOY, "--no-flower", "--no-report")
    artpose("db", "backup", tmp_path / "a backup")
    local_artpose("db", "restore", tmp_path / "a backup")
    query = "SELECT * FROM keypoints JOIN figures USING (figure_id) JOIN artworks USING (artwork_id) ORDER BY 1, 2, 3"
    assert local_artpose("sql", query, "--csv").stdout == artpose("sql", query, "--csv").stdout
    assert "already holds" in artpose("db", "restore", tmp_path / "a backup", check=False).stderr


def test_an_analyst_reads_the_views_and_nothing_else(artpose):
    with connect(artpose("db", "analyst", 'ann"; --').stdout.strip()).connect() as connection:
        views = connection.exec_driver_sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'").scalars().all()
        assert "keypoints" in views
        for view in views:
            assert connection.exec_driver_sql(f"TABLE {view}").all() == []
        for forbidden in ("TABLE store.sources", "DELETE FROM labels", "CREATE TABLE notes ()"):
            with pytest.raises(ProgrammingError, match="permission denied"):
                connection.exec_driver_sql(forbidden)
            connection.rollback()


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="this is how root runs Postgres")
def test_root_without_user_namespaces(local_artpose, tmp_path):
    (tmp_path / "unshare").symlink_to(shutil.which("false"))
    local_artpose.env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    local_artpose("db", "migrate")
    assert local_artpose.sql("SELECT count(*) FROM figures") == [("0",)]
    assert (local_artpose.home / "postgres").stat().st_uid != 0
    assert local_artpose.home.stat().st_mode & 0o777 == 0o700


def test_importing_the_orchestrator_leaves_the_garbage_collector_alone():
    script = "import gc; before = gc.get_threshold(); import orchestrator.main; assert gc.get_threshold() == before"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_help_imports_nothing_heavy():
    script = "import sys; from orchestrator.main import command_line; command_line(None); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "sqlalchemy", "celery"} & set(loaded)
