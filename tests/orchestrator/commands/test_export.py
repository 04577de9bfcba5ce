"""Whole archives in and research data out, through the real command, workers and weights."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest
import pyvips
from PIL import ExifTags, Image
from pyarrow import parquet
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from artpose import gallery
from artpose.formats import openpose
from artpose.skeleton import ALL_JOINTS, COCO_JOINTS
from tests.archives import encoded, jpeg, make_folder, make_tar, make_zip, serving
from tests.artpose.sources.test_remote import add_image_service, in_turn, manifest
from tests.rig import toy

JOINTS = """
    SELECT file, position, joint, x, y, k.score FROM keypoints k JOIN figures USING (figure_id)
    JOIN artworks USING (artwork_id) WHERE {} ORDER BY 1, 2, 3
"""
BOXES = """
    SELECT file, position, gender, x1, y1, x2, y2, score FROM figures JOIN artworks USING (artwork_id)
    WHERE {} ORDER BY 1, 2
"""
QUICK = ("--no-flower", "--no-report")
TITLE = '=HYPERLINK("x"), é'


def assert_same(rows, others, tolerance):
    assert rows
    assert [row[:3] for row in rows] == [row[:3] for row in others]
    np.testing.assert_allclose([row[3:] for row in rows], [row[3:] for row in others], atol=tolerance)


@pytest.fixture(scope="module")
def files():
    standing, half_length, landscape = (encoded(Image.fromarray(gallery.work(n).rgb), quality=95) for n in (0, 4, 6))
    picture = Image.open(io.BytesIO(standing))
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    pixels = pyvips.Image.new_from_buffer(standing, "")
    return {
        "standing.jpg": standing,
        "portrait.jpg": half_length,
        "landscape.jpg": landscape,
        "same/turned.jpg": encoded(picture.rotate(90, expand=True), exif=turned, quality=95),
        "same/cmyk.tif": pixels.icc_transform("cmyk", input_profile="srgb").tiffsave_buffer(),
        "same/wavelets.jpg": encoded(picture, "JPEG2000"),
        "same/large.tif": pixels.resize(8).tiffsave_buffer(tile=True, pyramid=True, compression="jpeg"),
        "z copy.jpg": standing,
        "cut.jpg": standing[:5000],
        "empty.jpg": b"",
        "Thumbs.db": b"",
    }


@pytest.fixture(scope="module")
def ran(new_artpose, files, tmp_path_factory):
    """The command, after it has run on a zip of `files`."""
    artpose = new_artpose()
    folder = tmp_path_factory.mktemp("art")
    archive = make_zip(folder / "art.zip", files | {"damaged.jpg": b"\xff\xd8\xff as packed"}, zipfile.ZIP_STORED)
    archive.write_bytes(archive.read_bytes().replace(b"as packed", b"as stored"))
    with (folder / "works.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            ["standing", "Ada", TITLE, "https://me:SECRET@host/a?token=SECRET"],
            ["portrait", "Bea", "", ""],
        ]
        csv.writer(file, delimiter=";").writerows([["id", "Maler", "title", "=link"], *rows])
    artpose("run", archive, "--catalogue", folder / "works.csv", "--column", "artist=Maler", *QUICK)
    gender = "SELECT figure_id, 'gender', 'male', 'person' FROM figures JOIN artworks USING (artwork_id)"
    artpose("sql", "--write", f"INSERT INTO store.labels {gender} WHERE file = 'portrait.jpg'")
    return artpose


def test_every_input_is_accounted_for(ran, files):
    states = dict(
        ran.sql("SELECT file, coalesce(cause, status) FROM artworks UNION ALL SELECT file, reason FROM skipped")
    )
    assert states == dict.fromkeys(files, "done") | {
        "cut.jpg": "truncated",
        "empty.jpg": "empty file",
        "damaged.jpg": "damaged in the archive",
        "Thumbs.db": "a hidden or system file",
    }


def test_a_zip_gives_the_same_figures_as_the_folder(ran, artpose, files, tmp_path):
    artpose("run", make_folder(tmp_path / "art", files), *QUICK)
    assert_same(artpose.sql(JOINTS.format("true")), ran.sql(JOINTS.format("true")), 1e-3)


def test_a_painted_landscape_has_no_figures_and_a_portrait_no_legs(artpose, shared, tmp_path):
    images = shared / "paintings" / "images"
    paintings = {
        "portrait.jpg": (images / "MagicRealism/felix-vallotton_portrait-of-thadee-nathanson-1897.jpg").read_bytes(),
        "landscape.jpg": (images / "Divisionism/henri-martin_the-lot-at-st-cirq-lapopie.jpg").read_bytes(),
    }
    artpose("run", make_folder(tmp_path / "art", paintings), *QUICK)
    assert not artpose.sql(BOXES.format("file = 'landscape.jpg'"))
    joints = {joint for _, _, joint, *_ in artpose.sql(JOINTS.format("file = 'portrait.jpg'"))}
    assert "nose" in joints
    assert not [joint for joint in joints if joint.endswith(("knee", "ankle"))]


@pytest.mark.parametrize(("name", "scale"), [("turned.jpg", 1), ("cmyk.tif", 1), ("wavelets.jpg", 1), ("large.tif", 8)])
def test_another_file_of_a_work_has_its_figure_in_its_own_pixels_and_is_marked(name, scale, ran):
    query = (
        "SELECT artwork_id, duplicate_of, width, height, x1, y1, x2, y2 FROM artworks JOIN figures USING (artwork_id)"
    )
    (first,), (second,) = (ran.sql(f"{query} WHERE file = '{file}'") for file in ("standing.jpg", f"same/{name}"))
    assert second[1:4] == (first[0], first[2] * scale, first[3] * scale)
    np.testing.assert_allclose(np.divide(second[4:], scale), first[4:], atol=0.02 * first[3])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco_opens_in_pycocotools_and_comes_back_the_same(ran, artpose, tmp_path):
    ran("export", "coco", tmp_path / "out.json")
    coco = COCO(tmp_path / "out.json")
    assert coco.cats[1]["keypoints"] == list(COCO_JOINTS)
    assert len(coco.imgs) == 7, "the landscape is there; the copy and the failures are not"
    for annotation in coco.anns.values():
        mask = coco.annToMask(annotation)
        x, y, width, height = map(int, annotation["bbox"])
        assert annotation["area"] == mask.sum() > 0.15 * width * height
        assert mask[y : y + height, x : x + width].sum() > 0.9 * mask.sum()
    results = COCOeval(coco, coco.loadRes([dict(each) for each in coco.anns.values()]), "keypoints")
    results.evaluate()
    results.accumulate()
    results.summarize()
    assert results.stats[0] == 1
    assert b"SECRET" not in (tmp_path / "out.json").read_bytes()

    artpose("import", "coco", tmp_path / "out.json")
    for query in (JOINTS, BOXES):
        assert_same(artpose.sql(query.format("true")), ran.sql(query.format("true")), 1e-3)
    artpose("import", "coco", tmp_path / "out.json")  # Figures that keep their ids keep their masks too.
    parts = """
        SELECT x1, segment, length, width, wholeness, md5(mask), mask_window
        FROM figures JOIN segments USING (figure_id) JOIN store.appearances USING (figure_id) ORDER BY 1, 2, 3
    """
    assert artpose.sql(parts) == ran.sql(parts) != []
    assert artpose.sql("SELECT DISTINCT kind FROM labels") == [("gender",)]


def test_imported_feet_and_necks_survive_coco_and_openpose(artpose, tmp_path):
    random = np.random.default_rng(0)
    documents = {}
    for name, count in (("one", 1), ("three", 3)):
        # Every joint of BODY_25 has a place of its own, so no neck is a midpoint; some are absent.
        points = random.uniform((1, 1, 0.1), (900, 900, 1), (count, 25, 3)).round(3)
        points[random.random((count, 25)) < 0.2] = 0
        people = [{"pose_keypoints_2d": person.ravel().tolist()} for person in points]
        documents[f"{name}_keypoints.json"] = json.dumps({"people": people}).encode()
    artpose("import", "openpose", make_folder(tmp_path / "poses", documents), "--collection", "first")
    joints = {joint for (joint,) in artpose.sql("SELECT joint FROM keypoints")}
    assert {"neck", "left_heel"} <= joints
    for kind in ("coco", "openpose"):
        artpose("export", kind, tmp_path / kind, "--collection", "first")
        artpose("import", kind, tmp_path / kind, "--collection", kind)
        without_extension = JOINTS.replace("SELECT file", "SELECT replace(file, '.jpg', '')")
        assert_same(
            *(artpose.sql(without_extension.format(f"collection = '{name}'")) for name in ("first", kind)), 1e-3
        )
    assert "without its picture" in artpose("export", "crops", tmp_path / "crops").stdout


def test_openpose_is_body_25(ran, tmp_path):
    ran("export", "openpose", tmp_path, "--where", "artist=ada")
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["standing_keypoints.json"]
    assert len(json.loads((tmp_path / "standing_keypoints.json").read_bytes())["people"][0]["pose_keypoints_2d"]) == 75
    (points,) = openpose.read(tmp_path)[0].figures.keypoints
    found = [
        ("standing.jpg", 0, joint, *point) for joint, point in zip(ALL_JOINTS, points, strict=True) if point[2] > 0
    ]
    assert_same(sorted(found), sorted(ran.sql(JOINTS.format("file = 'standing.jpg'"))), 1e-3)


def test_embeddings_are_those_that_are_stored(ran, tmp_path):
    ran("export", "embeddings", tmp_path / "out.parquet", "--where", "artist=Bea")
    stored = """SELECT figure_id, embedding FROM store.appearances JOIN figures USING (figure_id)
                JOIN artworks USING (artwork_id) WHERE artist = 'Bea'"""
    expected = {figure_id: np.frombuffer(packed, "<f2").tolist() for figure_id, packed in ran.sql(stored)}
    rows = parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert rows
    assert {row["figure_id"]: row["embedding"] for row in rows} == expected


def test_tables_hold_what_sql_shows_and_no_formula(ran, tmp_path):
    ran("export", "parquet", tmp_path / "out.parquet")
    ran("export", "CSV", tmp_path / "out.csv")
    rows = {row["figure_id"]: row for row in parquet.read_table(tmp_path / "out.parquet").to_pylist()}
    assert rows.keys() == {figure_id for (figure_id,) in ran.sql("SELECT figure_id FROM figures")}
    numbers = """
        SELECT figure_id, joint || '_x', x FROM keypoints
        UNION ALL SELECT figure_id, angle || '_angle', degrees FROM angles
        UNION ALL SELECT figure_id, segment || '_width', width FROM segments WHERE width IS NOT NULL
    """
    assert {(figure_id, name): value for figure_id, name, value in ran.sql(numbers)} == pytest.approx(
        {
            (figure_id, name): value
            for figure_id, row in rows.items()
            for name, value in row.items()
            if name.endswith(("_x", "_angle", "_width")) and value is not None
        },
        abs=0.01,
    )
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        lines = {line["file"]: line for line in csv.DictReader(file)}
    standing = lines["standing.jpg"]
    portrait = lines["portrait.jpg"]
    assert (standing["title"], rows[int(standing["figure_id"])]["title"]) == (f"'{TITLE}", TITLE)
    assert standing["metadata.=link"] == "https://host/a?token=***"
    assert (portrait["gender"], portrait["left_ankle_x"]) == ("male", "")


def test_a_copy_stands_in_for_an_original_that_is_not_selected(ran, tmp_path):
    assert "1 figure of 1 artwork" in ran("export", "csv", tmp_path / "out.csv", "--where", "file=z copy.jpg").stdout


def test_crops_and_overlays(ran, tmp_path):
    ran("export", "crops", tmp_path / "crops", "--where", "gender=male")
    ((figure_id, width, height),) = ran.sql("SELECT figure_id, x2 - x1, y2 - y1 FROM figures WHERE gender = 'male'")
    with Image.open(tmp_path / "crops" / f"figure_{figure_id}.jpg") as crop:
        assert width - 1 <= crop.width <= 1.3 * width
        assert height - 1 <= crop.height <= 1.3 * height
    assert "portrait.jpg,Bea" in (tmp_path / "crops" / "crops.csv").read_text()

    ran("export", "overlays", tmp_path / "overlays", "--size", "300")
    assert len(list(tmp_path.glob("overlays/**/*.jpg"))) == 6
    names = ("standing", "same/large", "same/turned")
    first, *others = (np.asarray(Image.open(tmp_path / "overlays" / f"{name}_overlay.jpg"), int) for name in names)
    assert max(first.shape) == 300
    assert all(np.abs(first - other).mean() < 15 for other in others)


def test_an_export_overwrites_nothing_unasked_and_names_what_is_wrong(ran, tmp_path):
    mine = make_folder(tmp_path, {"works.csv": b"mine"}) / "works.csv"
    for arguments, words in (
        (["csv", mine], "--overwrite"),
        (["crops", tmp_path], "--overwrite"),
        (["coco", tmp_path], "is a folder"),
        (["csv", mine / "out.csv"], "cannot be written"),
        (["csv", tmp_path / "new.csv", "--where", "artist=Nobody"], "artist=Nobody"),
    ):
        assert words in ran("export", *arguments, check=False).stderr
    assert ([path.name for path in tmp_path.iterdir()], mine.read_bytes()) == (["works.csv"], b"mine")


def test_workers_fetch_from_the_web_and_leak_no_credentials(artpose, tmp_path):
    artpose.env |= {"no_proxy": "127.0.0.1", "ARTPOSE_HTTP_FIRST_WAIT": "0.01"}
    with serving() as site:
        site.pages["/manifest.json"] = manifest(3, [add_image_service(site, "scan", 3)])
        site.pages["/a.jpg"] = in_turn((429, {"Retry-After": "1"}, b""), (200, {}, jpeg(2)))
        site.pages["/more.tar.gz"] = make_tar(tmp_path / "more.tar.gz", {"b.jpg": jpeg(3)}, "gz").read_bytes()
        private = site.url.replace("://", "://me:SECRET@")
        lines = (f"{private}/{path}?token=SECRET" for path in ("manifest.json", "a.jpg", "gone.jpg"))
        (tmp_path / "urls.txt").write_text("\n".join(lines))
        sources = (tmp_path / "urls.txt", f"{private}/more.tar.gz")
        printed = artpose("run", *sources, "--collection", "web", "--models", toy.MODEL, "--no-flower")
    assert artpose.sql("SELECT file, coalesce(cause, status), width FROM artworks ORDER BY artwork_id") == [
        (f"{site.url}/iiif/scan", "done", 6000),
        (f"{site.url}/a.jpg?token=***", "done", 240),
        (f"{site.url}/gone.jpg?token=***", "HTTP 404", None),
        ("b.jpg", "done", 240),
    ]
    written = [path.read_bytes() for path in artpose.home.rglob("*") if path.is_file()]
    assert written
    assert "SECRET" not in f"{printed.stdout}{printed.stderr}{written}{artpose.sql('SELECT * FROM artworks')}"

    members = artpose.sql("SELECT * FROM analyses"), artpose.sql("SELECT * FROM cluster_members")
    artpose("remove", "web")
    assert members[0]
    assert (artpose.sql("SELECT * FROM analyses"), artpose.sql("SELECT * FROM cluster_members")) == members
    assert not artpose.sql("SELECT * FROM artworks")
