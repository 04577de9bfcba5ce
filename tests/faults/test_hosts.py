"""Workers on other hosts, played by network namespaces. They share Postgres, Redis and the source's address."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from orchestrator.servers.postgres import Postgres
from orchestrator.servers.valkey import Valkey
from tests.rig.cluster import Cluster
from tests.rig.command import wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="namespaces need root and iproute2"),
]

HUB = "192.0.2.1"
REMOTE = {"ARTPOSE_DATABASE_URL": f"postgresql://artpose@{HUB}/artpose", "ARTPOSE_BROKER_URL": f"redis://{HUB}/0"}


def namespace(host):
    return f"artpose-{os.getpid()}-{host}"


def on(host):
    return ["ip", "netns", "exec", namespace(host)]


def ip(host, command):
    subprocess.run(["ip", "-n", namespace(host), *command.split()], check=True)


class HubPostgres(Postgres):
    def prepare(self):
        command = super().prepare()
        (self.data / "pg_hba.conf").write_text("local all all trust\nhost all all samenet trust\n")
        return [*on("hub"), *command, f"--listen_addresses={HUB}"]


class HubValkey(Valkey):
    def prepare(self):
        return [*on("hub"), *super().prepare(), "--port", "6379", "--bind", HUB, "--protected-mode", "no"]


@pytest.fixture
def network():
    """A hub and two hosts on a bridge that leads nowhere else."""
    with ExitStack() as stack:
        for host in ("hub", "a", "b"):
            subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)])
            ip(host, "link set lo up")
        for command in ("link add hub type bridge", f"address add {HUB}/24 dev hub", "link set hub up"):
            ip("hub", command)
        for number, host in enumerate("ab", start=2):
            ip("hub", f"link add to-{host} type veth peer name eth0 netns {namespace(host)}")
            ip("hub", f"link set to-{host} master hub up")
            ip(host, f"address add 192.0.2.{number}/24 dev eth0")
            ip(host, "link set eth0 up")
        yield


def test_two_hosts_share_a_run_and_one_is_cut_off(network, tmp_path, pictures, gate, whole):
    with Cluster(tmp_path, HubPostgres, HubValkey) as cluster:
        server = [sys.executable, "-m", "http.server", "--bind", HUB, "--directory", pictures, "8000"]
        cluster.callback(subprocess.Popen([*on("hub"), *server], stderr=subprocess.DEVNULL).kill)
        urls = tmp_path / "urls.txt"
        urls.write_text("".join(f"http://{HUB}:8000/{file.name}\n" for file in sorted(pictures.iterdir())))

        def worker(host, **environment):
            # Its own host name, and an empty folder where the pictures, the servers' sockets and the home are.
            hidden = (pictures, cluster.postgres.sockets, cluster.valkey.sockets, cluster.artpose.home)
            script = "".join(f'mount -t tmpfs -o ro none "{path}"; ' for path in hidden) + f'hostname {host}; exec "$@"'
            apart = ["unshare", "--uts", "--mount", "sh", "-ec", script, "sh"]
            return cluster.worker(prefix=[*on(host), *apart], **REMOTE, **environment)

        cluster.artpose.home.mkdir()
        a = worker("a", **gate.environment)
        run = cluster.run(urls, prefix=on("hub"))
        gate.reached()
        ip("hub", "link set to-a nomaster")
        gate.open()
        b = worker("b")
        run.finish(60)
        whole(cluster.artpose)
        assert "4 done" in a.output and "'0020.png'" in b.output.replace(f"http://{HUB}:8000/", "")

        ip("hub", "link set to-a master hub")
        b.terminate()
        b.wait(30)
        wait_until(lambda: a.output.count("succeeded") >= 6)  # The sixth batch is the one that it held.
        whole(cluster.artpose)
        (pictures / "more.png").write_bytes((pictures / "0001.png").read_bytes() + b"\0")
        urls.write_text(f"http://{HUB}:8000/more.png\n")
        assert "61 done" in cluster.run(urls, prefix=on("hub")).finish()
