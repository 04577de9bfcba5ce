"""Let a pool process wake the dispatch loops when it is ready or has ended a task, so that they need not poll.

A wake-up says nothing and may be lost: a loop looks at Postgres before long in any case.
"""

import time
from contextlib import suppress

import redis

from worker.broker import connect


def _channel(client: redis.Redis) -> str:
    """Return the channel's name. Redis shares channels between its databases, so it has the number, as Celery's do."""
    return f"/{client.get_connection_kwargs()['db']}.artpose.wakeups"


class Waker:
    def __init__(self, broker_url: str) -> None:
        self._client = connect(broker_url)

    def wake(self) -> None:
        with suppress(redis.RedisError, OSError):
            self._client.publish(_channel(self._client), "")


class Sleeper:
    """Notes each wake-up from its first `clear` on."""

    def __init__(self, broker_url: str) -> None:
        client = connect(broker_url)
        self._channel = _channel(client)
        self._listener = client.pubsub()

    def clear(self) -> None:
        """Forget the wake-ups so far. Call this before looking at what they are about."""
        try:
            if not self._listener.subscribed:
                self._listener.subscribe(self._channel)
            while self._listener.get_message():
                pass
        except (redis.RedisError, OSError):
            self.close()

    def sleep(self, seconds: float) -> None:
        """Return after so many seconds, or as soon as there has been a wake-up since `clear`."""
        try:
            self._listener.get_message(timeout=seconds)
        except (redis.RedisError, OSError):
            self.close()
            time.sleep(seconds)

    def close(self) -> None:
        self._listener.close()
