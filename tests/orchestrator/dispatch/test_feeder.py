from hypothesis import given
from hypothesis import strategies as st

from db.work.image_queue import QueuedImage
from orchestrator.dispatch.feeder import split_into_batches


def sizes(count, size, processes, waiting):
    images = [QueuedImage(number, 0, "") for number in range(count)]
    return [len(batch) for batch in split_into_batches(images, size, processes, waiting)]


def test_batches_shrink_only_at_the_end_of_a_run_that_processes_share():
    assert sizes(24, 8, processes=2, waiting=16) == [8, 8, 8]
    assert sizes(24, 8, processes=2, waiting=0) == [8, 8, 4, 2, 1, 1]
    assert sizes(20, 8, processes=1, waiting=0) == [8, 8, 4]
    assert sizes(40, 128, processes=8, waiting=0) == [16, 16, 8]


@given(st.lists(st.integers(0, 1), max_size=60), st.integers(1, 40), st.integers(1, 9), st.integers(0, 50))
def test_each_image_is_sent_once_and_alone_if_it_was_tried_before(attempts, size, processes, waiting):
    images = [QueuedImage(number, tries, "") for number, tries in enumerate(attempts)]
    batches = split_into_batches(images, size, processes, waiting)
    assert sorted(image.image_id for batch in batches for image in batch) == list(range(len(images)))
    for batch in batches:
        assert 1 <= len(batch) <= (1 if any(image.attempts for image in batch) else size)
