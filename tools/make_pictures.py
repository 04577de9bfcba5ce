"""Make the manual's pictures, in docs/pictures.

    python tools/make_pictures.py [REPORT]

It follows the tutorial on the drawn gallery, and needs chromium. REPORT is the folder of an analysis of real paintings,
such as artpose-data/report/analysis-1. Only charts that show no painting are taken from it.
"""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import artpose
from artpose import gallery
from artpose.plots.palette import GREY
from artpose.plots.plate import Box, Plate
from artpose.plots.raster import encode_png
from artpose.skeleton import JOINT

DOCS = Path(__file__).parents[1] / "docs"
PICTURES = DOCS / "pictures"
REAL_CHARTS = ["ellipses", "dendrogram-whole"]
PAIR = "002-compass-the-meeting.jpg"
ARMS_RAISED = 24
WEBP_QUALITY = 80


def save_webp(image: Image.Image, name: str, longest_side: int = 1200) -> None:
    image.thumbnail((longest_side, longest_side))
    image.convert("RGB").save(PICTURES / f"{name}.webp", quality=WEBP_QUALITY, method=6)


def follow_tutorial(folder: Path, environment: dict[str, str]) -> None:
    """Type the tutorial's commands, as far as the explorer."""
    for block in re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL):
        if block.startswith("artpose serve"):
            return
        subprocess.run(["bash", "-ec", block], cwd=folder, env=environment, check=True)


def photograph_explorer(folder: Path, environment: dict[str, str]) -> None:
    """Save the explorer's list of figures, and its page for the gallery's first pair."""
    query = f"SELECT artwork_id FROM artworks WHERE file = '{PAIR}'"
    rows = subprocess.check_output(["artpose", "sql", "--csv", query], cwd=folder, env=environment, text=True)
    _, artwork_id = rows.split()
    command = ["artpose", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                for name, path, height in (("explorer", "figures", 900), ("artwork", f"artworks/{artwork_id}", 730)):
                    page.set_viewport_size({"width": 1200, "height": height})
                    page.goto(address.replace("/?", f"/{path}?"), wait_until="networkidle", timeout=120_000)
                    save_webp(Image.open(io.BytesIO(page.screenshot())), name)
        finally:
            server.send_signal(signal.SIGINT)


def name_joints() -> Image.Image:
    """Return a drawn figure, with the names of its joints on one side and of its segments on the other."""
    work = gallery.work(ARMS_RAISED)
    height, width, _ = work.rgb.shape
    box = Box(70, 0, 0.4 * width, 0.4 * height)
    plate = Plate(box.height, box.width + 2 * box.x)
    plate.picture(artpose.draw(work.rgb, work.figures, ["masks", "skeletons"]), box)
    places = work.figures.poses[0] * box.width / width + (box.x, box.y)

    def point_at(place: np.ndarray, words: str, end: float, align: str) -> None:
        plate.lines([[place, (end, place[1])]], GREY, 0.4)
        plate.text(end + (2 if align == "left" else -2), place[1] + 2.5, words, align=align)

    for joint in ("right_shoulder", "right_elbow", "right_wrist", "right_hip", "right_knee", "right_ankle"):
        point_at(places[JOINT[joint]], joint, box.x - 4, "right")
    segments = {
        "torso": ("neck", "mid_hip"),
        "left_upper_arm": ("left_shoulder", "left_elbow"),
        "left_lower_arm": ("left_elbow", "left_wrist"),
        "left_upper_leg": ("left_hip", "left_knee"),
        "left_lower_leg": ("left_knee", "left_ankle"),
    }
    for segment, ends in segments.items():
        point_at(places[[JOINT[end] for end in ends]].mean(0), segment, box.x + box.width + 4, "left")
    return Image.open(io.BytesIO(encode_png(plate, 4)))


def copy_chart(report: Path, name: str, target: str) -> None:
    svg = (report / "figures" / f"{name}.svg").read_text()
    if "<image" in svg:
        sys.exit(f"The chart {name} shows a painting, and must stay out of the repository.")
    (PICTURES / f"{target}.svg").write_text(svg)


def main() -> None:
    for report in sys.argv[1:]:
        for name in REAL_CHARTS:
            copy_chart(Path(report), name, name)
    save_webp(name_joints(), "joints", 700)

    # Without these, the tutorial's commands could reach a database of yours.
    elsewhere = ("ARTPOSE_HOME", "ARTPOSE_DATABASE_URL", "ARTPOSE_BROKER_URL", "ARTPOSE_EXPLORER_LOGIN")
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    with TemporaryDirectory() as name:
        folder = Path(name)
        follow_tutorial(folder, environment)
        save_webp(Image.open(folder / "stoutest.png"), "sheet")
        copy_chart(folder / "artpose-data" / "report" / "analysis-2", "proportions-by-artist", "proportions")
        pair = folder / "paintings" / PAIR
        save_webp(Image.fromarray(artpose.draw(pair, artpose.analyse(pair))), "figures")
        photograph_explorer(folder, environment)


if __name__ == "__main__":
    main()
