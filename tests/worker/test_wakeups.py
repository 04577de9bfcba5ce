import time
from contextlib import closing

import pytest

from artpose.settings import Settings
from orchestrator.servers.valkey import Valkey
from tests.rig.command import wait_until
from worker.broker import connect
from worker.wakeups import Sleeper, Waker

pytestmark = pytest.mark.servers

BRIEFLY = 0.05


def slept(sleeper, seconds):
    started = time.monotonic()
    sleeper.sleep(seconds)
    return time.monotonic() - started


def test_a_wakeup_ends_one_sleep_and_a_lost_broker_ends_none(tmp_path):
    valkey = Valkey(Settings(home=tmp_path))
    waker = Waker(valkey.url)
    with closing(Sleeper(valkey.url)) as sleeper:
        with valkey.shared():
            sleeper.clear()
            wait_until(connect(valkey.url).pubsub_channels)
            sleeper.clear()
            Waker(f"{valkey.url}?virtual_host=1").wake()
            assert slept(sleeper, BRIEFLY) >= BRIEFLY

            waker.wake()
            assert slept(sleeper, 60) < 60

        waker.wake()
        assert slept(sleeper, BRIEFLY) >= BRIEFLY
        sleeper.clear()
        assert slept(sleeper, BRIEFLY) >= BRIEFLY
