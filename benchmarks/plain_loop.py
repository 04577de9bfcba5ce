"""What `soak.py` compares with: one Celery task for each image, with artpose's reading, model and writes.

It has no queue table, so it counts no attempts and survives no fault.
"""

import os
from functools import cache

from celery import Celery
from sqlalchemy import text

from artpose import sources
from artpose.models import Runtime
from artpose.pipeline import Pipeline
from db.engine import connect
from db.figures import insert_figures
from tests.rig import toy

app = Celery("plain")
app.conf.task_ignore_result = True

DONE = text("""
    UPDATE store.images SET status = 'done', sha256 = :sha256, fingerprint = :fingerprint, width = :width,
        height = :height, model_id = :model_id, finished_at = now()
    WHERE image_id = :image_id
""")


@cache
def tools():
    return connect(os.environ["ARTPOSE_DATABASE_URL"]), Pipeline(toy.MODEL, Runtime(threads=1))


@app.task(name="one")
def one(image_id, artwork_id, kind, address, member, model_id):
    engine, pipeline = tools()
    content = sources.read(sources.Location(kind, address, member))
    (found,) = pipeline.analyse_files([content])
    facts = {"sha256": content.sha256, "fingerprint": found.fingerprint, "width": found.width, "height": found.height}
    with engine.begin() as connection:
        connection.execute(DONE, {**facts, "model_id": model_id, "image_id": image_id})
        if count := len(found.figures):
            insert_figures(connection, found.figures, [artwork_id] * count, range(count), model_id)
