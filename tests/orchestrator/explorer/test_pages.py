import html
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from artpose.formats import coco
from artpose.skeleton import JOINT
from tests.rig import toy


def text_of(response):
    return html.unescape(re.sub(r"<[^>]*>", "", response.text))


def test_every_kind_of_link_leads_somewhere_and_shows_the_catalogue_as_text(client):
    waiting = ["/"]
    seen = set()
    kinds = Counter()
    while waiting:
        url = waiting.pop(0)
        response = client.get(url)
        assert response.status_code == 200, url
        if "html" not in response.headers["content-type"]:
            continue
        assert '<b id="markup">' not in response.text and "<img src=x" not in response.text, url
        for link in map(html.unescape, re.findall(r'href="(/[^"]*)"', response.text)):
            kind = re.sub(r"\d+", "0", urlsplit(link).path), *sorted(set(re.findall(r"[?&](\w+)=", link)))
            if link not in seen and kinds[kind] < 2:
                seen.add(link)
                kinds[kind] += 1
                waiting.append(link)
    assert {"/figures/0", "/artworks/0/correct", "/clusters/0", "/skipped"} <= {kind[0] for kind in kinds}


@pytest.mark.parametrize(
    ("query", "sql"),
    [
        ("show=failed", "status = 'failed'"),
        ("show=without figures", "status = 'done' AND artwork_id NOT IN (SELECT artwork_id FROM figures)"),
        ("from=1550&to=1800&order=year", "year BETWEEN 1550 AND 1800"),
        ("q=ONERROR img", "title LIKE '<img%'"),
        ("q=%25", "false"),
        (
            "where=drapery=draped",
            "artwork_id IN (SELECT artwork_id FROM figures NATURAL JOIN labels WHERE label = 'draped')",
        ),
    ],
)
def test_a_filter_gives_what_sql_gives(client, corpus, query, sql):
    shown = re.findall(r'class="tile" href="/artworks/(\d+)"', client.get(f"/?{query}").text)
    assert sorted(map(int, shown)) == [row[0] for row in corpus.sql(f"SELECT * FROM artworks WHERE {sql} ORDER BY 1")]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/artworks/9999", 404, "no artwork 9999"),
        ("/figures/9999", 404, "no figure 9999"),
        (f"/figures/{10**30}", 400, "figure_id is wrong"),
        ("/?page=0", 400, "page is wrong"),
        ("/?artist=Nobody", 200, "No artist here is “Nobody”"),
        ("/?where=year>soon", 400, "needs a number"),
        ("/?q=%00", 400, "NUL"),
        ("/search?pose=1,2", 400, "not 15 pairs"),
        ("/search?pose=" + ";" * 14, 200, "Too little to go by"),
        ("/search?artist=Nobody", 200, "No figure to compare"),
        ("/artworks/1/picture?region=0,0,0,0", 400, "region is wrong"),
    ],
)
def test_a_wrong_address_says_what_is_wrong(client, path, status, words):
    response = client.get(path)
    assert (response.status_code, words in text_of(response)) == (status, True)


def test_a_page_past_the_end_is_the_last(client):
    for path in ("/?", "/figures?", "/grid?", "/clusters?", "/clusters/1?"):
        first, late = (
            re.findall(r'href="/(?:figures|artworks)/\d+"', client.get(f"{path}page={n}").text) for n in (1, 99)
        )
        assert first == late != [], path


def test_a_part_of_a_name_is_taken_for_the_whole_and_said_so(client, corpus):
    artist, count = corpus.sql("SELECT artist, count(*) FROM artworks WHERE artist > '' GROUP BY 1 ORDER BY 1")[0]
    part = re.search("Boulder|Compass|Reed", artist)[0].upper()
    text = text_of(client.get("/", params={"artist": part}))
    assert f"{count} artworks" in text and f"is taken to be {artist}." in text
    assert f"Did you mean {artist}?" in text_of(client.get("/", params={"artist": artist.replace("School", "Schol")}))


def test_a_range_of_years_counts_the_undated_works_that_it_leaves_out(client, corpus):
    ((undated,),) = corpus.sql("SELECT count(*) FROM artworks WHERE year IS NULL")
    for query in ("from=1500", "where=century>=1500"):
        link, count = re.search(r'href="([^"]*)">(\d+) undated work', client.get(f"/?{query}").text).groups()
        assert client.get(html.unescape(link)).text.count('<a class="tile"') == int(count) == undated


@pytest.mark.parametrize(
    ("field", "text", "first"),
    [
        ("posture", "kn", ["kneeling"]),
        ("where", "head_", ["head_facing="]),
        ("where", "Facing!=LE", ["Facing!=left"]),
        ("where", "colour=", []),
        ("q", "onerror", ['<img src=x onerror="document.title=1"><b id="markup">&']),
    ],
)
def test_fields_suggest_their_values(client, field, text, first):
    suggestions = client.get("/suggestions", params={"field": field, "text": text}).json()
    assert [each["text"] for each in suggestions[:1]] == first


def test_many_concurrent_requests_are_all_answered(client):
    with ThreadPoolExecutor(80) as threads:
        assert {response.status_code for response in threads.map(client.get, ["/corrections"] * 80)} == {200}


def test_an_upload_that_is_no_picture_says_so(client):
    response = client.post("/search/picture", files={"picture": ("a.jpg", b"Not a picture.")})
    assert "The picture cannot be read" in text_of(response)


def test_an_empty_explorer_follows_a_run_and_its_corrections_outlive_the_model(artpose, serving, tmp_path):
    folder = toy.write(tmp_path / "toys", 9)
    with serving(artpose) as client:
        for path in ("/", "/figures", "/search", "/clusters", "/compare", "/corrections", "/progress"):
            response = client.get(path)
            assert (response.status_code, 'class="empty"' in response.text) == (200, True), path
        artpose("ingest", folder, "--models", toy.MODEL)
        assert "9 pictures to go, and no live worker" in text_of(client.get("/progress"))
        artpose("run", folder, "--no-flower", "--no-report")
        assert "9 nearest figures" in text_of(client.get("/search"))

        moved, deleted = (row[0] for row in artpose.sql("SELECT figure_id FROM figures ORDER BY 1 LIMIT 2"))
        ((empty,),) = artpose.sql("SELECT artwork_id FROM artworks WHERE file = '0000.png'")
        for path, fields in {
            f"/figures/{moved}/place": {"joint": "left_wrist", "x": 3, "y": 2},
            f"/figures/{moved}/label": {"kind": "gender", "label": "female"},
            f"/figures/{deleted}/delete": {},
            f"/artworks/{empty}/figures": {"x1": 1, "y1": 1, "x2": 20, "y2": 30},
        }.items():
            assert client.post(path, data=fields, follow_redirects=True).status_code == 200
        assert "8 nearest figures" in text_of(client.get("/search"))

    figures = "SELECT figure_id, gender, corrected FROM figures ORDER BY 1"
    joints = "SELECT joint, x FROM keypoints"
    before = artpose.sql(figures)
    places = dict(artpose.sql(f"{joints} WHERE figure_id = {moved}"))
    artpose("run", folder, "--models", toy.OTHER_MODEL, "--no-flower", "--no-report")
    assert artpose.sql(figures) == before
    shifted = {name: x + 1 for name, x in places.items()} | {"left_wrist": 3}
    assert dict(artpose.sql(f"{joints} WHERE figure_id = {moved}")) == pytest.approx(shifted)

    analysed = f"SELECT y1 FROM analysis_figures WHERE analysis_id = 2 AND figure_id IN ({moved}, {deleted})"
    assert artpose.sql(analysed) == [(2,)]
    artpose("export", "coco", tmp_path / "export.json", "--where", "gender=female")
    (exported,) = (picture.figures for picture in coco.read(tmp_path / "export.json") if len(picture.figures))
    assert exported.poses[0, JOINT["left_wrist"]].tolist() == [3, 2]


def test_a_figures_traits_are_shown_corrected_and_filtered_by(client, corpus):
    ((figure_id, artwork_id),) = corpus.sql("SELECT figure_id, artwork_id FROM figures ORDER BY 1 LIMIT 1")
    answers = {"posture": "Kneeling", "gesture": "hand on hip, Contrapposto"}
    for kind, label in answers.items():
        assert client.post(f"/figures/{figure_id}/label", data={"kind": kind, "label": label}).status_code < 400
    try:
        assert corpus.sql(f"SELECT posture, gestures FROM traits WHERE figure_id = {figure_id}") == [
            ("kneeling", ["contrapposto", "hand on hip"])
        ]
        assert "kneeling" in text_of(client.get(f"/figures/{figure_id}"))
        assert (
            'value="contrapposto, hand on hip"' in client.get(f"/artworks/{artwork_id}/correct?figure={figure_id}").text
        )
        shown = re.findall(r'href="/figures/(\d+)"', client.get("/figures?posture=kneeling&gesture=contrapposto").text)
        assert set(shown) == {str(figure_id)}
    finally:
        for kind in answers:
            client.post(f"/figures/{figure_id}/label", data={"kind": kind})
