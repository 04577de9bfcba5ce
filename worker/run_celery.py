"""Run the Celery worker that `WorkerConfig` describes. Its tasks must be imported.

Celery's own command would spend a third of a second on importing a shell, and Flower.
"""

import sys

from worker.app import CORPUS_QUEUE, app, images_queue
from worker.config import WorkerConfig

# A corpus process that has grown beyond this is replaced after its job, which gives the memory back.
_CORPUS_MAX_KILOBYTES = 600_000


def _run(config: WorkerConfig) -> None:
    model = config.model
    worker = app.Worker(
        hostname=config.name,
        queues=[images_queue(model.name, model.version) if model else CORPUS_QUEUE],
        pool_cls="prefork",
        concurrency=len(config.places) or 1,
        max_memory_per_child=None if model else _CORPUS_MAX_KILOBYTES,
        loglevel="INFO",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    _run(WorkerConfig.from_environment())
