"""The local broker. It keeps nothing on disk, since it carries nothing that Postgres lacks."""

import signal

from orchestrator.servers.binaries import find_program
from orchestrator.servers.server import Server


class Valkey(Server):
    name = "valkey"
    stop_signal = signal.SIGKILL  # It has nothing to save, and would act on SIGTERM only at its next tick.
    socket_name = "valkey.sock"

    @property
    def url(self) -> str:
        return f"redis+socket://{self.socket}"

    def prepare(self) -> list[str]:
        server = str(find_program("valkey-server", self.settings))
        return [server, "--port", "0", "--unixsocket", str(self.socket), "--save", "", "--locale-collate", "C"]

    def is_ready(self) -> bool:
        return self.socket.exists()
