"""Plan how many pool processes this host has room for, and where each runs. Nothing here starts CUDA."""

import math
import os
import shutil
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import psutil

from artpose.models import device
from artpose.models.device import Gpu
from artpose.settings import Settings
from orchestrator.dispatch import limits
from worker.config import Place

_BYTES_PER_CPU_PROCESS = 2 << 30

# One process cannot keep a GPU busy: it decodes, then runs the nets, then writes. Several take turns.
_CPUS_PER_GPU_PROCESS = 2
_BYTES_PER_GPU_PROCESS = 4 << 30
_MAX_PROCESSES_PER_GPU = 8


@dataclass(frozen=True)
class Host:
    """What this process may use."""

    cpus: int
    cores: list[int]
    """The cores that processes may be pinned to. Empty under a CPU quota, which names no cores."""
    memory: int
    """Free bytes."""


def places(processes: int | None = None, warn: Callable[[str], None] = warnings.warn) -> list[Place]:
    """Return a place for each pool process on this host. `warn` is told of each GPU that torch cannot use."""
    settings = Settings()
    processes = processes or settings.processes
    gpus = [] if settings.backend == "openvino" else device.list_gpus()
    usable = _usable_gpus(gpus, settings.backend, warn)
    if usable:
        return plan_for_gpus(inspect_host(), usable, processes)
    planned = plan_for_cpu(inspect_host(), processes)
    if gpus:
        for place in planned:
            place.gpu = ""  # Otherwise each process would try the GPUs again, and warn again.
    return planned


def pins_to_cores() -> bool:
    """Return whether this host's pool is sure to run on the CPU, pinned to cores. Unlike `places`, this is quick."""
    return not shutil.which("nvidia-smi") and bool(inspect_host().cores)


def _usable_gpus(gpus: Sequence[Gpu], backend: str, warn: Callable[[str], None]) -> list[Gpu]:
    with ThreadPoolExecutor() as threads:
        problems = dict(zip(gpus, threads.map(device.probe_gpu, gpus), strict=True))
    usable = [gpu for gpu in gpus if problems[gpu] is None]
    for gpu, problem in problems.items():
        if problem is None:
            continue
        if backend == "cuda" and not usable:
            raise device.cuda_required_error(problem)
        warn(device.unusable_gpu_message(gpu, problem))
    return usable


def inspect_host() -> Host:
    """Return the CPUs and memory within this process's affinity and its container's limits."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    cpus = len(cores) or os.cpu_count() or 1
    quota = limits.cpu_quota()
    if quota < cpus:
        # Containers see all of the host's cores. If each pinned its processes, all would choose the same ones.
        cpus = math.ceil(quota)
        cores = []
    memory = min(psutil.virtual_memory().available, limits.memory_headroom())
    return Host(cpus, cores, int(memory))


def plan_for_cpu(host: Host, processes: int | None = None) -> list[Place]:
    """Share the CPUs out among as many processes as memory allows.

    One CPU for each is best: none then idles while its process writes.
    """
    count = processes or max(1, min(host.cpus, host.memory // _BYTES_PER_CPU_PROCESS))
    planned = []
    for index in range(count):
        start = host.cpus * index // count
        stop = host.cpus * (index + 1) // count
        planned.append(Place(threads=max(stop - start, 1), cores=host.cores[start:stop], device=device.CPU))
    return planned


def plan_for_gpus(host: Host, gpus: Sequence[Gpu], processes: int | None = None) -> list[Place]:
    """Give each GPU as many processes as CPUs and memory allow, and at least one.

    They share all cores, so that any can decode while others wait for the GPU.
    """
    host_room = min(host.cpus // _CPUS_PER_GPU_PROCESS, host.memory // _BYTES_PER_GPU_PROCESS)
    room = {gpu: max(1, min(host_room // len(gpus), gpu.free_bytes // _BYTES_PER_GPU_PROCESS)) for gpu in gpus}
    round_robin = []
    for turn in range(_MAX_PROCESSES_PER_GPU):
        round_robin += [gpu for gpu in gpus if turn < room[gpu]]

    planned = []
    for index in range(processes or len(round_robin)):
        gpu = round_robin[index % len(round_robin)]
        planned.append(Place(threads=host.cpus, cores=host.cores, gpu=gpu.id, device=device.gpu_label(gpu.name)))
    return planned
