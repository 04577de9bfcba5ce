import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_masks

from artpose.export.run_lengths import encode_masks
from artpose.export.spreadsheets import write_csv
from artpose.export.works import Artwork, OutputFolder
from artpose.figures import MASK_SIZE, Figures, pack_mask
from artpose.masks import part_map


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@given(st.integers(0, 1000))
def test_run_lengths_hold_the_pixels_of_the_part_map(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 200, (3, 2))
    pictures = np.sort(random.integers(0, 3, random.choice([1, 6, 70], p=[0.1, 0.8, 0.1])))
    count = len(pictures)
    corners = random.uniform(-60, 150, (count, 2))
    windows = np.hstack([corners, corners + random.uniform(5, 400, (count, 2))]).astype(np.float32)
    windows[random.random(count) < 0.1] = np.nan
    masks = np.kron(random.integers(0, 3, (count, 8, 8)), np.ones((MASK_SIZE // 8,) * 2)).astype(np.uint8)
    figures = Figures.from_keypoints(windows, np.ones(count), np.ones((count, 25, 3)))
    figures = replace(figures, windows=windows.astype(float), masks=masks)
    encoded = encode_masks([pack_mask(mask) for mask in masks], windows, sizes, pictures)
    assert [mask is None for mask in encoded] == np.isnan(windows[:, 0]).tolist()
    for picture, (width, height) in enumerate(sizes.tolist()):
        rows = np.flatnonzero(pictures == picture)
        owner, _ = part_map(figures[rows], width, height)
        for index, row in enumerate(rows):
            if encoded[row]:
                expected = coco_masks.encode(np.asfortranarray(owner == index, np.uint8))
                assert encoded[row].segmentation == {"size": [height, width], "counts": expected["counts"].decode()}
                assert encoded[row].area == (owner == index).sum()


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1")),
        ("a;=1", "a;'=1"),
        *((text, text) for text in ("-500", "1e-3", "a=b", "Venus - Mars")),
        (-1.5, "-1.5"),
        (float("nan"), ""),
    ],
)
def test_text_stays_text_in_a_spreadsheet(cell, written):
    file = io.StringIO()
    write_csv(file, ["=name", "n"], [[cell, 1]])
    header, row = csv.reader(io.StringIO(file.getvalue()))
    assert header[0] == "'=name"
    assert row[0].replace("\t'", "\t") == written


def test_paths_stay_inside_the_folder_and_apart(tmp_path):
    names = ["../../a.jpg", "/b.jpg", "https://host:80/c?id=1", "d.jpg", "D.png", "é" * 400, ".."]
    folder = OutputFolder(tmp_path)
    paths = [folder.path(Artwork(name, {"artwork_id": key}, {}, None, 0), ".json") for key, name in enumerate(names)]
    for path in paths:
        path.touch(exist_ok=False)
        assert path.resolve().is_relative_to(tmp_path)
    assert [path.name for path in paths[3:5]] == ["d.json", "D_4.json"]
