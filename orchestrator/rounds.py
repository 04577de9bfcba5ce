"""The loop that every waiting command is in: feed, keep processes alive, and sit out the servers' absences."""

import time
from collections.abc import Callable

from sqlalchemy.exc import OperationalError

from artpose.errors import ArtposeError
from db.engine import first_line
from orchestrator import session
from orchestrator.broker import BROKER_TROUBLE
from orchestrator.crew import Crew
from orchestrator.feeder import Feeder, Round


def go_round(
    feeder: Feeder, crew: Crew, is_over: Callable[[Round], bool], warn: Callable[[str], None], pause: float = 0.1
) -> None:
    """Feed until `is_over`, which sees each round and may use the database."""
    while True:
        try:
            crew.ensure()
            if is_over(feeder.round()):
                return
            time.sleep(pause)
            continue
        except OperationalError as error:
            warn(f"Waiting for the database: {first_line(error)}.")
        except BROKER_TROUBLE as error:
            warn(f"Waiting for the broker: {first_line(error).rstrip('.')}.")
            feeder.broker.close()
        time.sleep(1)
        try:
            session.revive()
        except ArtposeError as error:
            warn(f"{error} Trying again.")
            time.sleep(5)
