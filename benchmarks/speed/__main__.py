"""artpose end to end, beside a baseline, a plain loop and two ceilings: `python benchmarks/speed --help`.

`benchmarks.offline` packs it for a machine with no network.
"""

import argparse
import tempfile
from pathlib import Path

import accuracy
import corpora
import end_to_end
import loops

from artpose.models import Runtime
from artpose.pipeline import Pipeline


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    sets = [*corpora.CORPORA, "accuracy"]
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--count", type=int, help="pictures in each set, in place of its own number")
    parser.add_argument("--paintings", type=Path, default=Path(__file__).parents[3] / "shared/data/paintings")
    return parser.parse_args()


def measure(name: str, count: int | None, paintings: Path, fast: Pipeline, plain: Pipeline) -> None:
    corpus, device = corpora.CORPORA[name], fast.runtime.device
    count = count or (corpus.on_gpu if device == "cuda" else corpus.on_cpu)
    jpegs = corpora.jpegs(corpus, paintings, count)

    def some(on_cpu: int, on_gpu: int) -> list[bytes]:
        return [jpegs[index] for index in corpora.spread(jpegs, on_gpu if device == "cuda" else on_cpu)]

    with tempfile.TemporaryDirectory(prefix="artpose-speed-") as scratch:
        corpora.write(jpegs, count, Path(scratch, name))
        timing = end_to_end.run(Path(scratch, name), count, Path(scratch, "home"))
    print(
        f"\n{name}: {count:,} pictures, {timing.figures:,} figures, {timing.seconds:.1f} s "
        f"({timing.before_first:.1f} s before the first is read, {timing.after_last:.1f} s after the last is stored); "
        f"largest process {timing.largest_process / 1e9:.2f} GB",
        flush=True,
    )
    rates = {
        "artpose run, whole command": count / timing.seconds,
        "artpose run, its pictures": count / (timing.seconds - timing.before_first - timing.after_last),
        "Keypoint R-CNN loop": (baseline := loops.keypoint_rcnn(some(16, 40), device)),
        "plain torch loop": loops.plain_torch(some(24, 60), plain),
        "decoding alone": loops.decoding_alone(jpegs, fast),
        "nets alone": (ceiling := loops.nets_alone(jpegs, fast)),
    }
    print(f"  {'':28}{'pictures/s':>12}{'× R-CNN':>10}{'of nets alone':>15}")
    for contender, rate in rates.items():
        print(f"  {contender:28}{rate:12,.2f}{rate / baseline:10,.1f}{rate / ceiling:15.0%}", flush=True)


def main() -> None:
    options = arguments()
    # Loading the model first leaves it converted and cached, as it is on every run but a user's first.
    fast, plain = Pipeline(), Pipeline(runtime=Runtime("torch"))
    print(f"{fast.runtime.threads} cores, nets on {fast.runtime.device}, model {fast.model_id.version}", flush=True)
    for name in options.sets:
        if name == "accuracy":
            accuracy.compare(options.paintings, fast, plain)
        else:
            measure(name, options.count, options.paintings, fast, plain)


if __name__ == "__main__":
    main()
