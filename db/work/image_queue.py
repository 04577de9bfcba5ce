"""The image queue. An image is waiting, then sent to Redis, then claimed by a worker, and then its row is deleted.

Messages may be lost or come twice. A claim is an exclusive lease, and only its holder can store a result.
Rows that another transaction has locked are skipped until the next round, so nothing here waits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, text

MAX_ATTEMPTS = 4

OUT_OF_MEMORY = "out of memory"
"""The `error` of an attempt that lack of memory ended, and the cause of the failure if it was the last attempt."""


@dataclass(frozen=True)
class Claim:
    """An image that a worker holds, and where to read it."""

    image_id: int
    run_id: int
    attempts: int
    """Including this one."""
    file: str
    kind: str
    address: str
    member: str
    """Its name inside the archive at `address`, if that is one."""
    stamp: str
    """Changes when the source has new bytes for the image."""


@dataclass(frozen=True)
class QueuedImage:
    image_id: int
    attempts: int
    file: str


def _update_skipping_locked(assignments: str, condition: str) -> str:
    """Return an UPDATE of the rows of `store.queue q` that meet the condition and that nobody has locked."""
    return f"""
        UPDATE store.queue SET {assignments}
        WHERE image_id = ANY(ARRAY(SELECT image_id FROM store.queue q WHERE {condition} FOR UPDATE SKIP LOCKED))
    """


def try_lock_feeding(connection: Connection) -> bool:
    """Become the only feeder until the transaction ends. Return False if another process is feeding."""
    # The time-out takes the lock from a feeder that is frozen.
    query = """
        SELECT pg_try_advisory_xact_lock(hashtext('artpose.feed')),
               set_config('idle_in_transaction_session_timeout', '10s', true)
    """
    return bool(connection.scalar(text(query)))


def mark_sent(connection: Connection, run_id: int, window: int, batch_size: int) -> list[QueuedImage]:
    """Mark waiting images as sent, in whole batches, until `window` of the run's are in flight. Return them."""
    in_flight = connection.scalar(
        text("SELECT count(*) FROM store.queue WHERE run_id = :run_id AND sent_at IS NOT NULL"), {"run_id": run_id}
    )
    batches = max(window - in_flight, 0) // batch_size
    if not batches:
        return []
    update = _update_skipping_locked(
        "sent_at = now()", "run_id = :run_id AND sent_at IS NULL ORDER BY image_id LIMIT :limit"
    )
    rows = connection.execute(
        text(f"""
            WITH sent AS ({update} RETURNING image_id, attempts)
            SELECT image_id, attempts, (SELECT min(file) FROM store.artworks a WHERE a.image_id = sent.image_id)
            FROM sent ORDER BY image_id
        """),
        {"run_id": run_id, "limit": batches * batch_size},
    )
    return [QueuedImage(*row) for row in rows]


def count_waiting(connection: Connection, run_id: int, limit: int) -> int:
    """Return how many of a run's images are still to be sent, counting no further than `limit`."""
    waiting = "SELECT FROM store.queue WHERE run_id = :run_id AND sent_at IS NULL ORDER BY image_id LIMIT :limit"
    return int(connection.scalar(text(f"SELECT count(*) FROM ({waiting}) w"), {"run_id": run_id, "limit": limit}))


def requeue_lost(connection: Connection, run_id: int, *, broker_is_empty: bool) -> None:
    """Make images wait again whose message is lost: Redis holds none, or later messages have overtaken it."""
    lost = """
        run_id = :run_id AND worker_id IS NULL AND sent_at < now() - interval '5 seconds' AND (
            :empty OR sent_at < (
                SELECT max(sent_at) - interval '5 seconds' FROM store.queue
                WHERE run_id = :run_id AND sent_at IS NOT NULL AND worker_id IS NOT NULL
            )
        )
    """
    connection.execute(
        text(_update_skipping_locked("sent_at = NULL", lost)), {"run_id": run_id, "empty": broker_is_empty}
    )


def claim(connection: Connection, image_ids: Sequence[int], worker_id: str, model_id: int) -> list[Claim]:
    """Claim those of the images that are free. One that has been tried before can only be claimed alone.

    The attempt is counted now, since a crash would leave no time to.
    """
    update = _update_skipping_locked(
        "worker_id = :me, sent_at = coalesce(sent_at, now()), attempts = attempts + (worker_id IS NULL)::int",
        f"""
            image_id = ANY(:ids) AND run_id IN (SELECT run_id FROM store.runs WHERE model_id = :model_id)
            AND (worker_id = :me OR worker_id IS NULL AND attempts < CASE WHEN :alone THEN {MAX_ATTEMPTS} ELSE 1 END)
        """,
    )
    rows = connection.execute(
        text(f"""
            WITH claimed AS ({update} RETURNING image_id, run_id, attempts)
            SELECT image_id, run_id, attempts,
                   (SELECT min(file) FROM store.artworks a WHERE a.image_id = claimed.image_id),
                   kind, address, member, stamp
            FROM claimed JOIN store.images USING (image_id) JOIN store.sources USING (source_id)
            ORDER BY image_id
        """),
        {"ids": list(image_ids), "me": worker_id, "model_id": model_id, "alone": len(image_ids) == 1},
    )
    return [Claim(*row) for row in rows]


def requeue_held_by(connection: Connection, worker_ids: Sequence[str], error: str | None = None) -> int:
    """Make the images that these workers hold wait again, and return how many there were.

    The attempt counts against an image only if an `error` is given.
    """
    released = connection.execute(
        text("""
            UPDATE store.queue
            SET worker_id = NULL, sent_at = NULL, attempts = attempts - :forgiven, error = coalesce(:error, error)
            WHERE sent_at IS NOT NULL AND worker_id = ANY(:ids)
        """),
        {"ids": list(worker_ids), "error": error, "forgiven": int(error is None)},
    )
    return released.rowcount


def requeue_orphaned(connection: Connection) -> int:
    """Make the images of dead workers wait again, and return how many there were. The attempt stays counted."""
    orphaned = """
        sent_at IS NOT NULL AND worker_id IS NOT NULL
        AND NOT EXISTS (SELECT FROM store.workers w WHERE w.worker_id = q.worker_id)
    """
    update = _update_skipping_locked("worker_id = NULL, sent_at = NULL, error = NULL", orphaned)
    return connection.execute(text(update)).rowcount


def remove_exhausted(connection: Connection, images: Sequence[QueuedImage]) -> dict[int, str | None]:
    """Remove those images that have used up their attempts.

    Returns the error of each one's last attempt by image id, or None where its worker died without giving one.
    """
    exhausted = [image.image_id for image in images if image.attempts >= MAX_ATTEMPTS]
    if not exhausted:
        return {}
    rows = connection.execute(
        text("DELETE FROM store.queue WHERE image_id = ANY(:ids) RETURNING image_id, error"), {"ids": exhausted}
    )
    return dict(rows.all())


def finish_claims(connection: Connection, claims: Sequence[Claim], worker_id: str) -> set[int]:
    """Remove finished images from the queue. Call it in the transaction that stores their outcome.

    Returns the ids of those that the worker still held and that got no new bytes meanwhile. Store only those.
    """
    removed = connection.scalars(
        text("""
            WITH unchanged AS (
                SELECT image_id FROM store.images
                JOIN unnest(CAST(:ids AS bigint[]), CAST(:members AS text[]), CAST(:stamps AS text[]))
                    AS claimed (image_id, member, stamp) USING (image_id, member, stamp)
                WHERE images.image_id = ANY(:ids)
                ORDER BY image_id FOR NO KEY UPDATE OF images
            )
            DELETE FROM store.queue WHERE image_id = ANY(ARRAY(TABLE unchanged)) AND worker_id = :me
            RETURNING image_id
        """),
        {
            "ids": [claim.image_id for claim in claims],
            "members": [claim.member for claim in claims],
            "stamps": [claim.stamp for claim in claims],
            "me": worker_id,
        },
    )
    return set(removed)
