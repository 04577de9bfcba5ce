"""Edit an OpenVINO model."""

from collections.abc import Callable
from typing import Any


def insert_after(output: Any, step: Callable[[Any], Any]) -> None:
    """Give all that takes a node's output the result of `step` on it instead."""
    consumers = output.get_target_inputs()
    result = step(output).output(0)
    for consumer in consumers:
        consumer.replace_source_output(result)
