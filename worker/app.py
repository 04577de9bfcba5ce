"""The Celery app. Postgres is the only truth, so it has no result backend and retries nothing itself."""

import re
from pathlib import PurePath

from celery import Celery

IMAGES_TASK = "artpose.analyse_images"
CORPUS_QUEUE = "corpus"

app = Celery("artpose")
app.conf.update(
    task_ignore_result=True,
    task_default_queue=CORPUS_QUEUE,
    # A busy process holds no message that an idle one could take.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    task_publish_retry=False,
    worker_send_task_events=True,
    worker_proc_alive_timeout=60,
    worker_lost_wait=1,
    worker_log_format="%(asctime)s %(levelname)s [%(process)d] %(message)s",
    worker_task_log_format="%(asctime)s %(levelname)s [%(process)d] %(message)s",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
)


def images_queue(model: str, version: str) -> str:
    """Each model has its own queue, so that no worker is handed work for another."""
    return re.sub(r"[^\w.-]", "_", f"images.{PurePath(model).name}.{version}")
