import csv
import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from artpose.errors import ArtposeError
from orchestrator.report import write_report
from tests.stick_figures import ARMS_UP, BUILD, LYING, STANDING, add_works, analysed, ask, half_length, like

HOSTILE = "=1+1 <script>$x^$ 北斎"


def with_picture(engine, folder):
    """Give every artwork a plain green picture."""
    folder.mkdir()
    cv2.imwrite(folder / "a.png", np.full((700, 600, 3), (0, 255, 0), np.uint8))
    ask(
        engine,
        """INSERT INTO store.sources (address, kind) VALUES (:folder, 'folder');
        INSERT INTO store.images (source_id, member, stamp, status) SELECT 1, 'a.png', '', 'done' FROM store.artworks;
        UPDATE store.artworks SET image_id = artwork_id""",
        folder=str(folder),
    )


def green_share(path):
    return (cv2.imread(path) == (0, 255, 0)).all(2).mean()


@pytest.fixture(scope="module")
def page(new_database, tmp_path_factory):
    engine = new_database()
    home = tmp_path_factory.mktemp("report")
    add_works(engine, like(ARMS_UP, 8), build=BUILD, artist=HOSTILE, year=1510, title=HOSTILE)
    add_works(engine, like(STANDING, 8), build=BUILD, artist="Slight", year=1930)
    add_works(engine, half_length(like(STANDING, 4)))
    add_works(engine, like(LYING, 5), build=BUILD, collection="photos", natural=True)
    with_picture(engine, home / "pictures")
    ask(engine, "UPDATE store.images SET status = 'failed', cause = 'truncated', error = 'cut' WHERE image_id = 25")
    analysis_id = analysed(engine, clusters=2, by=["artist"])
    with pytest.raises(ArtposeError, match="no group or figure 'Nobody'"):
        write_report(engine, home, analysis_id, compare=["Nobody"])
    yield write_report(engine, home, analysis_id, compare=["slight", HOSTILE, "photographs", "3"])
    engine.dispose()


def test_it_has_every_chart_as_svg_png_and_csv(page):
    figures = page.parent / "figures"
    assert {path.stem for path in figures.glob("*.png")} >= {
        "overlays", "ellipses", "ellipses-by-artist", "contours", "contours-of-figures", "contours-compared-unknown",
        "dendrogram-whole", "clusters-whole", "clusters-upper", "niche-poses",
        "clusters-over-time-whole", "ellipses-and-photographs", "proportions-by-artist", "contours-by-artist",
        "clusters-and-photographs-whole",
    }  # fmt: skip
    for path in figures.glob("*.png"):
        assert ElementTree.parse(path.with_suffix(".svg")).getroot().tag.endswith("svg")
        assert len(path.with_suffix(".csv").read_text().splitlines()) > 1
    assert cv2.imread(figures / "ellipses.png").shape[1] == 2100
    assert green_share(figures / "clusters-whole.png") > 0.2


def test_a_saved_chart_names_its_groups(page):
    for name in ("ellipses-by-artist", "contours-compared-unknown", "proportions-by-artist"):
        path = page.parent / "figures" / name
        drawn = " ".join(ElementTree.parse(path.with_suffix(".svg")).getroot().itertext())
        assert HOSTILE in drawn and "Slight" in drawn
        with path.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
            assert {f"'{HOSTILE}", "Slight"} <= {row["group_name"] for row in csv.DictReader(file)}
    over_time = ElementTree.parse(page.parent / "figures" / "clusters-over-time-whole.svg").getroot()
    assert {"1500", "1600", "1700", "1800", "1900", "2000"} <= set(over_time.itertext())


def test_the_page_loads_nothing_and_its_links_lead_somewhere(page):
    html = page.read_text()
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|xlink:href)="(.{5})', html))
    assert all((page.parent / link).is_file() for link in re.findall(r'<a href="([^#"]+)"', html))
    assert "truncated" in html
    assert page.parent.name in (page.parent.parent / "index.html").read_text()


def test_it_opens_with_findings_and_errors_and_cites_the_papers(page):
    html = page.read_text()
    assert re.findall(r"</span>(.*)</h2>", html)[:2] == ["Summary", "What the model gets wrong"]
    findings = re.findall(r'<div class="finding">(.*?)</div>', html, re.DOTALL)
    (commonest,) = (finding for finding in findings if "commonest" in finding)
    assert re.search(r"50% \(95% interval 28% to 72%\).*8 figures in 8 works.*<img", commonest, re.DOTALL)
    assert "Zhao" in html and "(2019)" in html


def test_a_second_picture_is_in_no_total(engine, tmp_path):
    add_works(engine, like(STANDING, 3), artist="Giotto")
    add_works(engine, like(STANDING, 1), artist="A copyist", duplicate_of=1)
    html = write_report(engine, tmp_path, analysed(engine)).read_text()
    totals = dict(re.findall(r"<dt>([^<]+)</dt><dd>(\d+)", html))
    assert totals == {"works with figures": "3", "figures": "3", "artists": "1", "whole poses": "3"}
    assert "it held 3 works" in html


def test_catalogue_text_stays_text(page):
    assert "<script" not in page.read_text()
    assert "&lt;script&gt;" in page.read_text()
    for name, column in (("ellipses", "group_name"), ("artworks", "title")):
        with (page.parent / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            assert f"'{HOSTILE}" in {row[column] for row in csv.DictReader(file)}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_tiny_corpora_get_a_report(engine, tmp_path, count):
    if count:
        add_works(engine, like(STANDING, count), build=BUILD)
    html = write_report(engine, tmp_path, analysed(engine)).read_text()
    assert ("No figure has been found" in html) == (count == 0)
    assert html.count(">Cluster ") == 2 * min(count, 2)


def test_figures_with_no_joints_or_all_in_one_place_are_only_counted(engine, tmp_path):
    add_works(engine, np.stack([np.full((15, 2), np.nan), np.zeros((15, 2))]), build=BUILD)
    assert "2 (no whole torso)" in write_report(engine, tmp_path, analysed(engine)).read_text()


def test_a_picture_that_is_gone_leaves_a_skeleton(engine, tmp_path):
    add_works(engine, like(STANDING, 2), build=BUILD)
    with_picture(engine, tmp_path / "pictures")
    analysis_id = analysed(engine, clusters=1)
    (tmp_path / "pictures").rename(tmp_path / "elsewhere")
    page = write_report(engine, tmp_path, analysis_id)
    assert "1 picture could not be read" in page.read_text()
    assert green_share(page.parent / "figures" / "clusters-whole.png") == 0
