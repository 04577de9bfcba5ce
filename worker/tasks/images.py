"""The image task: claim images, read their bytes, run the model, and store the results."""

import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from celery.signals import worker_process_init

from artpose import host_slots, sources
from artpose.errors import PictureError, SourceUnavailableError
from artpose.pictures import Content, turns
from artpose.pipeline import Analysed
from db.results import store
from db.work import image_queue, runs
from db.work.host_slots import HostSlots
from db.work.image_queue import Claim
from worker import inference
from worker.app import IMAGES_TASK, app
from worker.heartbeat import this_process

_IO_THREADS = 8
_SOURCE_RETRY_SECONDS = 3

# Times ARTPOSE_PICTURE_SECONDS. Sources have time-outs of their own, and a polite download may wait for minutes.
_READ_TIME_FACTOR = 20

log = logging.getLogger(__name__)


class IncompleteBatch(Exception):
    """Some of a task's pictures gave no results. It is raised for Flower, when Postgres has all that happened."""


class _Summary(NamedTuple):
    text: str
    is_complete: bool


@worker_process_init.connect
def _share_host_limits(**_: object) -> None:
    host_slots.install(HostSlots(this_process().engine, on_wait=inference.hang_timer.restart).hold)
    turns.waiting_listeners.append(inference.hang_timer.restart)


@app.task(name=IMAGES_TASK, throws=(IncompleteBatch,))
def analyse_images(image_ids: list[int]) -> str:
    """Process the images in batches of this process's size, and return the outcome as Flower shows it."""
    inference.get_pipeline()  # Nothing is claimed until the model runs.
    size = this_process().row.batch_size
    summaries = []
    for start in range(0, len(image_ids), size):
        claims = _claim(image_ids[start : start + size])
        if claims:
            summaries.append(_process_batch(claims))
    outcome = "; ".join(summary.text for summary in summaries) or "already taken"
    if not all(summary.is_complete for summary in summaries):
        raise IncompleteBatch(outcome)
    return outcome


def _claim(image_ids: list[int]) -> list[Claim]:
    process = this_process()
    model_id = process.row.model_id
    assert model_id is not None
    return process.claim_work(lambda connection: image_queue.claim(connection, image_ids, process.id, model_id))


def _process_batch(claims: Sequence[Claim]) -> _Summary:
    process = this_process()
    model_id = process.row.model_id
    assert model_id is not None
    log.info("Reading %s", ", ".join(f"{claim.file!r} (image {claim.image_id})" for claim in claims))
    try:
        hashes, outcomes = _read_and_infer(claims)
        process.retry_transaction(
            lambda connection: store.store(connection, process.id, model_id, claims, hashes, outcomes)
        )
    except SourceUnavailableError as error:
        process.retry_transaction(lambda connection: image_queue.requeue_held_by(connection, [process.id]))
        _wait_for_sources(claims, error)
        return _Summary(f"handed back: {error}", is_complete=False)
    except Exception as error:
        inference.release_after_error(error)
        raise
    return _log_outcomes(claims, outcomes)


def _read_and_infer(claims: Sequence[Claim]) -> tuple[dict[int, bytes], dict[int, Analysed | PictureError]]:
    """Return hashes and outcomes, both by image id.

    An unreadable image has no hash. One with the same bytes as another has no outcome: the model sees them once.
    """
    contents: dict[int, Content] = {}
    outcomes: dict[int, Analysed | PictureError] = {}
    for image_id, content in _read_all(claims).items():
        if isinstance(content, PictureError):
            outcomes[image_id] = content
        else:
            contents[image_id] = content

    hashes = {image_id: content.sha256 for image_id, content in contents.items()}
    originals = this_process().retry_transaction(lambda connection: store.originals(connection, list(hashes.values())))
    for image_id, sha256 in hashes.items():
        originals.setdefault(sha256, image_id)
    new_ids = [image_id for image_id, sha256 in hashes.items() if originals[sha256] == image_id]

    # An image that has been tried before travels alone, so a batch has one count of attempts.
    results = inference.infer([contents[image_id] for image_id in new_ids], claims[0].attempts)
    outcomes.update(zip(new_ids, results, strict=True))
    return hashes, outcomes


def _log_outcomes(claims: Sequence[Claim], outcomes: Mapping[int, Analysed | PictureError]) -> _Summary:
    """Log each failure, and return the batch's summary."""
    failed = []
    figures = 0
    for claim in claims:
        outcome = outcomes.get(claim.image_id)
        if isinstance(outcome, PictureError):
            log.warning("Failed: %r (image %d): %s", claim.file, claim.image_id, outcome)
            failed.append(f"{claim.file}: {outcome.cause}")
        elif outcome is not None:
            figures += len(outcome.figures)
    counts = f"{len(claims) - len(failed)} done, {len(failed)} failed, {figures} figures"
    return _Summary(", ".join([*failed, counts]), is_complete=not failed)


@cache
def _io_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_IO_THREADS, "io")


def _read_all(claims: Sequence[Claim]) -> dict[int, Content | PictureError]:
    """Return each image's bytes, or why they cannot be read, in the order of the ids."""
    # One future for each thread: a future for each image would cost more than reading a small file does.
    shares = [claims[start::_IO_THREADS] for start in range(min(_IO_THREADS, len(claims)))]
    contents: dict[int, Content | PictureError] = {}
    with inference.hang_timer.limit(_READ_TIME_FACTOR * this_process().settings.picture_seconds):
        for share in _io_threads().map(_read_each, shares):
            contents.update(share)
    return {image_id: contents[image_id] for image_id in sorted(contents)}


def _read_each(claims: Sequence[Claim]) -> dict[int, Content | PictureError]:
    contents: dict[int, Content | PictureError] = {}
    for claim in claims:
        try:
            contents[claim.image_id] = sources.read(sources.Location(claim.kind, claim.address, claim.member))
        except PictureError as error:
            contents[claim.image_id] = error
        except SourceUnavailableError as error:
            raise SourceUnavailableError(f"{error} {claim.file} is among the pictures that wait for it.") from None
    return contents


def _wait_for_sources(claims: Sequence[Claim], error: SourceUnavailableError) -> None:
    """Take no more work until these images can be read, or their run is over."""
    process = this_process()
    run_id = claims[0].run_id
    process.report_problem("source", str(error))
    try:
        while any(run.run_id == run_id for run in process.retry_transaction(runs.unfinished)):
            time.sleep(_SOURCE_RETRY_SECONDS)
            try:
                _read_all(claims)
                return
            except SourceUnavailableError as latest_error:
                process.report_problem("source", str(latest_error))
    finally:
        process.clear_problem("source")
