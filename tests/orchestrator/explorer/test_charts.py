"""Compare, and the charts that pages save, on stick figures in this process."""

import csv
import html
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import expect

from artpose.audit import Stratum
from artpose.formats.labels import Label
from db import audits
from orchestrator.explorer.app import create_app
from orchestrator.explorer.state import ExplorerState
from orchestrator.report import write_report
from tests.stick_figures import ARMS_UP, BUILD, STANDING, add_works, analysed, like

HOKUSAI = "=葛飾北斎 $x^$ <b>"
RUBENS = "Peter Paul Rubens"
FRONT = {"view": "front", "posture": "standing"}


@pytest.fixture(scope="module")
def archive(new_database):
    engine = new_database()
    for seed, (artist, pose, widths, drapery, count) in enumerate([
        (RUBENS, STANDING, 1.4, "undraped", 8),
        (RUBENS, STANDING, 1.4, "draped", 3),
        (HOKUSAI, ARMS_UP, 1, "undraped", 7),
        ("Paul Cézanne", STANDING, 1, "draped", 2),
    ]):  # fmt: skip
        poses = like(pose, count, seed, noise=1)
        labels = {**FRONT, "drapery": drapery}
        add_works(engine, poses, build=BUILD * [1, widths], artist=artist, year=1600 + 70 * seed, labels=labels)
    analysed(engine, clusters=2, by=["artist"])
    analysed(engine, clusters=2, by=["artist"], method="paper")
    with engine.begin() as connection:
        strata = [Stratum("members", 8, np.arange(1, 5)), Stratum("the rest", 12, np.arange(9, 13))]
        audit_id = audits.start(connection, Label("character", HOKUSAI), strata, among="all", words="", author="A")
        audits.judge(connection, audit_id, {each: each < 10 for each in (1, 2, 3, 4, 9, 10, 11, 12)}, "A")
        audits.finish(connection, audit_id)
    yield engine
    engine.dispose()


@pytest.fixture(scope="module")
def site(archive):
    app = create_app(ExplorerState(archive, "somebody"), login=None, token="token")
    return TestClient(app, base_url="http://localhost", headers={"Authorization": "token token"})


def compare(site, **query):
    return site.get("/compare", params={"analysis": 1, **query})


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def links(response, pattern):
    return [html.unescape(link) for link in re.findall(rf'href="([^"]*{pattern}[^"]*)"', response.text)]


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("path", "count", "name"),
    [
        ("/compare?analysis=1", 2, HOKUSAI),
        ("/clusters?analysis=1&k=3", 1, "standing"),
        ("/clusters/1?analysis=1&k=1", 1, "standing"),
        ("/figures/12", 2, "=葛飾北斎"),
        ("/audits/1", 1, "葛飾北斎"),
        ("/search?timeline=1&artist=rubens&limit=3", 1, RUBENS),
    ],
)
def test_every_chart_is_saved_in_three_formats_with_its_groups_named(site, path, count, name):
    files = [site.get(link) for link in links(site.get(path), "save=")]
    assert len(files) == 3 * count
    assert all(file.headers["content-disposition"].startswith("attachment") for file in files)
    for svg, png, table in zip(files[::3], files[1::3], files[2::3], strict=True):
        assert name in " ".join(ElementTree.fromstring(svg.content).itertext())
        assert Image.open(io.BytesIO(png.content)).width > 900
        cells = [cell for row in rows_of(table) for cell in row.values()]
        assert any(name in cell for cell in cells) and not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    "query", [{"save": "contours.exe"}, {"save": "tree.svg"}, {"save": "contours.svg", "a": "x y"}]
)
def test_what_cannot_be_saved_is_refused(site, query):
    assert compare(site, **query).status_code == 400


def test_a_group_is_found_by_a_part_of_its_name_and_never_guessed(site):
    assert f"{RUBENS} against Paul Cézanne" in words(compare(site, a="Rubens, Peter", b="cezanne"))
    unclear = words(compare(site, a="paul", b="Nobody"))
    assert "“paul” fits 2 groups" in unclear and "called “Nobody”" in unclear and "Difference" not in unclear
    assert "Difference" in words(compare(site, a="Nobody", shown="2-style"))


@pytest.mark.parametrize(
    ("analysis", "a", "b", "sign"),
    [(1, "rubens", "all=all", 1), (1, "built-in", "rubens", -1), (2, "published=men", "rubens", None)],
)
def test_a_difference_is_given_against_all_figures_and_with_photographs_first(site, analysis, a, b, sign):
    query = {"analysis": analysis, "a": a, "b": b}
    first, second = (
        row for row in rows_of(compare(site, **query, save="contours.csv")) if row["measure"] == "torso_width"
    )
    difference = float(first["difference"])
    assert difference == pytest.approx(float(first["value"]) - float(second["value"]), abs=1e-3)
    assert sign is None or sign * difference > 0
    assert f"{difference:+.0f}".replace("-", "−") in words(compare(site, **query)).partition("Torso width")[2]


def test_counts_follow_the_drapery_and_lead_back_to_the_comparison(site):
    page = compare(site, a="rubens", b="北斎", drapery="draped")
    assert "3 used (draped adults). Averaged apart: 8 ( undraped adults )" in words(page)
    assert f"{HOKUSAI} has no draped adults that could be measured, but has undraped adults" in words(page)
    figures = site.get(links(page, "measure=torso_length")[0])
    assert figures.text.count('<a class="tile"') == 3
    (back,) = links(figures, r"/compare\?")
    assert words(site.get(back)) == words(page)
    assert "Neither" not in words(compare(site, a="rubens", b="北斎", drapery="unknown"))


def test_the_report_passes_axe_in_the_dark_on_a_phone_and_prints_in_ink(archive, browser, tmp_path):
    page = browser.new_page(viewport={"width": 360, "height": 800}, color_scheme="dark")
    page.goto(write_report(archive, tmp_path, 1).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []
    heading = page.locator("#ellipses text").first
    expect(heading).to_have_css("fill", "rgb(235, 229, 218)")
    page.emulate_media(media="print")
    expect(heading).to_have_css("fill", "rgb(38, 34, 30)")
    page.close()
