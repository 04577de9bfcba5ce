"""Time `artpose run` beside two baselines, a plain loop and two upper bounds: `python -m benchmarks.speed --help`.

It needs the extra `benchmarks`. `benchmarks.offline` packs it for a machine with no network.
"""

import argparse
import tempfile
from pathlib import Path

from artpose.models import Runtime
from artpose.pipeline import Pipeline
from benchmarks.speed import baselines
from benchmarks.speed.accuracy import print_accuracy
from benchmarks.speed.end_to_end import time_run
from benchmarks.speed.picture_sets import PICTURE_SETS, load_jpegs, sample_evenly, write_files

PAINTINGS = Path(__file__).parents[2].parent / "shared" / "data" / "paintings"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    sets = [*PICTURE_SETS, "accuracy"]
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--count", type=int, help="pictures in each set, in place of its own number")
    parser.add_argument("--paintings", type=Path, default=PAINTINGS)
    return parser.parse_args()


def print_speed(name: str, count: int | None, paintings: Path, fast: Pipeline, plain: Pipeline) -> None:
    """Print the table for one set. `fast` is the default pipeline, and `plain` runs the same nets in float32 torch."""
    picture_set = PICTURE_SETS[name]
    device = fast.runtime.device
    on_gpu = device == "cuda"
    count = count or (picture_set.count_on_gpu if on_gpu else picture_set.count_on_cpu)
    jpegs = load_jpegs(picture_set, paintings, count)

    with tempfile.TemporaryDirectory(prefix="artpose-speed-") as scratch:
        folder = Path(scratch, name)
        write_files(jpegs, count, folder)
        timing = time_run(folder, count, Path(scratch, "home"))
    print(
        f"\n{name}: {count:,} pictures, {timing.figures:,} figures, {timing.seconds:.1f} s "
        f"({timing.before_first:.1f} s before the first is read, {timing.after_last:.1f} s after the last is stored); "
        f"largest process {timing.largest_process / 1e9:.2f} GB",
        flush=True,
    )

    rcnn_rate = baselines.keypoint_rcnn_rate(sample_evenly(jpegs, 40 if on_gpu else 16), device)
    yolo_rate = baselines.yolo_rate(sample_evenly(jpegs, 100), device)
    plain_rate = baselines.plain_loop_rate(sample_evenly(jpegs, 60 if on_gpu else 24), plain)
    decoding_rate = baselines.decoding_rate(jpegs, fast)
    nets_rate = baselines.nets_rate(jpegs, fast)
    rates = {
        "artpose run, whole command": count / timing.seconds,
        "artpose run, its pictures": count / (timing.seconds - timing.before_first - timing.after_last),
        "Keypoint R-CNN loop": rcnn_rate,
        "YOLO11m-pose loop": yolo_rate,
        "plain torch loop": plain_rate,
        "decoding alone": decoding_rate,
        "nets alone": nets_rate,
    }
    print(f"  {'':28}{'pictures/s':>12}{'× R-CNN':>10}{'× YOLO':>10}{'of nets alone':>15}")
    for title, rate in rates.items():
        ratios = f"{rate / rcnn_rate:10,.1f}{rate / yolo_rate:10,.2f}{rate / nets_rate:15.0%}"
        print(f"  {title:28}{rate:12,.2f}{ratios}", flush=True)


def main() -> None:
    options = parse_arguments()
    # Loading the model first leaves it converted and cached, as it is on every run but a user's first.
    fast = Pipeline()
    plain = Pipeline(runtime=Runtime("torch"))
    print(f"{fast.runtime.threads} cores, nets on {fast.runtime.device}, model {fast.model_id.version}", flush=True)
    for name in options.sets:
        if name == "accuracy":
            print_accuracy(options.paintings, fast, plain)
        else:
            print_speed(name, options.count, options.paintings, fast, plain)


if __name__ == "__main__":
    main()
