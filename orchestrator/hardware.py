"""How many pool processes a host has room for, and where each runs. Nothing here starts CUDA."""

import os
import shutil
import subprocess

import psutil

from worker.settings import Place

_CORES_EACH = 4
_BYTES_EACH = 2 << 30


def gpus() -> list[str]:
    if os.environ.get("ARTPOSE_BACKEND", "auto") not in ("", "auto", "cuda") or not shutil.which("nvidia-smi"):
        return []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu not in ("", "-1")]
    listed = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return [] if listed.returncode else listed.stdout.split()


def plan(cores: list[int], gpus: list[str], memory: int, processes: int | None = None) -> list[Place]:
    """One process for each GPU, or else for each few cores that memory allows, with the cores shared out."""
    count = processes or len(gpus) or max(1, min(len(cores) // _CORES_EACH, memory // _BYTES_EACH))
    shares = [cores[len(cores) * n // count : len(cores) * (n + 1) // count] for n in range(count)]
    return [Place(cores=share, gpu=gpus[n % len(gpus)] if gpus else None) for n, share in enumerate(shares)]


def places(processes: int | None = None) -> list[Place]:
    """The plan for this host, within the process's affinity and a container's CPU quota."""
    from joblib import cpu_count

    allowed = sorted(os.sched_getaffinity(0))[: cpu_count()] if hasattr(os, "sched_getaffinity") else []
    return plan(allowed, gpus(), psutil.virtual_memory().available, processes)
