import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from artpose.characters import charts as character_charts
from artpose.plots.axes import ticks_around
from artpose.plots.chart import Chart, Numbers, file_stem
from artpose.plots.clusters import year_ticks
from artpose.plots.lettering import text_width, wrap
from artpose.plots.pairs import pair_plate
from artpose.plots.palette import BLUE, rgb_bytes
from artpose.plots.plate import Box, Plate

NAMES = ["=1+1", "$x^{$ & <b>\"'", "葛飾北斎", "]]></text>"]


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_every_format(name):
    plate, _ = pair_plate([(name, "a\x00\x0bbell\x07"), ("Giotto", "")])
    chart = Chart(file_stem(name), name, plate, Numbers(["group", "value"], [(name, -8.3), ("Giotto", np.nan)]))
    assert texts_of(chart.encode("svg")) == [name, name, "a bell", "Giotto"]
    _, first, second = csv.reader(io.StringIO(chart.encode("csv").decode("utf-8-sig")))
    assert first == ["'=1+1" if name == "=1+1" else name, "-8.3"] and second == ["Giotto", ""]
    assert Image.open(io.BytesIO(chart.encode("png"))).format == "PNG"


def test_the_png_shows_text_shapes_and_pictures_where_they_were_drawn():
    plate = Plate(100)
    plate.shapes([Box(0, 0, 100, 100).corners, [(0, 0), (np.nan, 1), (400, 100)]], BLUE)
    plate.picture(np.full((9, 9, 3), (0, 255, 0), np.uint8), Box(380, 0, 100, 100))
    plate.text(240, 60, "Giotto", size=30)
    image = Image.open(io.BytesIO(Chart("a", "", plate, Numbers([], [])).encode("png")))
    assert image.width == 2100 and round(image.info["dpi"][0]) == 300
    pixels = np.asarray(image)
    assert [tuple(pixels[300, x]) for x in (25, 250, 600, 1850)] == [
        (255,) * 3,
        rgb_bytes(BLUE),
        (255,) * 3,
        (0, 255, 0),
    ]
    assert 0.05 < (pixels[240:330, 900:1200] < 100).mean() < 0.6


def test_wrapped_text_fits_and_loses_nothing():
    rng = np.random.default_rng(0)
    for _ in range(100):
        text = "".join(rng.choice(list("aiW北ж   "), rng.integers(1, 80)))
        lines = list(wrap(text, 8, 60, max_lines=99))
        assert all(text_width(line, 8) <= 60 + 1e-6 for line in lines)
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert list(wrap("one two three four", 10, 40, max_lines=2)) == ["one two", "three f…"]


def test_an_axis_holds_its_range_and_a_time_axis_has_three_to_seven_whole_years():
    rng = np.random.default_rng(0)
    for first, span in zip(rng.integers(-3000, 2000, 500), (10 ** rng.uniform(0, 3.6, 500)).astype(int), strict=True):
        ticks = year_ticks(first + 0.5, first + span + 0.5)
        assert 3 <= len(ticks) <= 7 and ticks[0] <= first + 0.5 and ticks[-1] >= first + span + 0.5
        assert (ticks == ticks.round()).all()
    assert ticks_around(0, 0.3, 3) == pytest.approx([0, 0.1, 0.2, 0.3])
    assert len(ticks_around(0, 0, 4)) >= 2


@pytest.mark.filterwarnings("error")
def test_a_characters_name_stays_text_in_matplotlib(tmp_path):
    result = {"method": "default", "region": "body", "confusion_matrix": np.eye(len(NAMES), dtype=int)}
    character_charts.save(character_charts.confusion_matrices(NAMES, [result]), tmp_path / "a.svg")
    assert set(NAMES) <= set(texts_of((tmp_path / "a.svg").read_bytes()))
