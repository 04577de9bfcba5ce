"""Whatever users stored with the first release opens whole."""

import json
import subprocess
import sys

import pytest

from artpose.deposit import recompute
from artpose.errors import ArtposeError
from tests.rig.command import ROOT

pytestmark = [pytest.mark.servers, pytest.mark.nets]

# As docs/characters.md uses a classifier file in a notebook.
USE_CLASSIFIER = """
import json, sys
from pathlib import Path
import numpy as np
from artpose.characters.classifier import Classifier

classifier = Classifier.from_bytes(Path(sys.argv[1]).read_bytes())
places, probabilities = classifier.name(np.random.default_rng(0).normal(0, 0.03, (50, 1152)).astype(np.float32))
print(json.dumps({"labels": [classifier.labels[place] for place in places], "probabilities": probabilities.tolist()}))
"""

SCORES = "SELECT figure_id, label, probability FROM labels WHERE source = 'sides' ORDER BY 1"
PEOPLES_LABELS = "SELECT figure_id, kind, label FROM labels WHERE source = 'person' ORDER BY 1, 2, 3"
STATUSES = "SELECT status, count(*) FROM artworks WHERE collection = 'pictures' GROUP BY 1"
PLACED_JOINT = """
    SELECT k.x, k.y FROM corrections c JOIN keypoints k USING (figure_id, joint) WHERE c.action = 'place'
"""


def test_the_first_release_stored_something_of_every_kind(stored):
    filled = {view for view, rows in stored.rows.items() if rows}
    assert filled >= {"artworks", "skipped", "figures", "keypoints", "angles", "segments", "labels", "corrections"}
    assert filled >= {"classifiers", "analyses", "ellipses", "contours", "clusters", "cluster_members"}


@pytest.mark.parametrize("opened", ["upgraded", "restored"])
def test_every_row_of_the_public_views_is_unchanged(stored, opened, request):
    _, rows = request.getfixturevalue(opened)
    for view in stored.rows:
        assert rows[view] == stored.rows[view], view


def test_run_finishes_the_unfinished_run_and_keeps_peoples_work(stored, upgraded):
    home, _ = upgraded
    assert dict(home.sql(STATUSES)) == {"done": 12, "failed": 1, "pending": 2}
    pending = home.sql("SELECT artwork_id FROM artworks WHERE status = 'pending'")
    figure_ids = home.figure_ids()
    labels = home.sql(PEOPLES_LABELS)

    home.artpose("run", stored.folder / "pictures", "--no-flower", "--no-report")

    assert dict(home.sql(STATUSES)) == {"done": 14, "failed": 1}
    scored = home.sql("SELECT artwork_id FROM figures JOIN labels USING (figure_id) WHERE source = 'sides'")
    assert set(pending) <= set(scored)
    assert set(figure_ids) < set(home.figure_ids())
    assert home.sql(PEOPLES_LABELS) == labels
    assert home.sql(PLACED_JOINT) == [(50, 60)]

    rows = home.rows(stored.columns)
    assert rows["corrections"] == stored.rows["corrections"]
    assert len(rows["analyses"]) == len(stored.rows["analyses"]) + 1
    for view, columns in stored.columns.items():
        if "analysis_id" in columns:
            assert set(stored.rows[view]) <= set(rows[view]), view


def test_the_stored_classifier_gives_the_same_scores_again(restored):
    home, _ = restored
    before = home.sql(SCORES)
    home.sql("DELETE FROM store.labels WHERE source = 'sides' RETURNING 1")

    home.artpose("characters", "score", "sides")

    after = home.sql(SCORES)
    assert len(before) > 5
    assert after == [(figure_id, label, pytest.approx(chance, abs=1e-4)) for figure_id, label, chance in before]


def test_a_stored_analysis_is_deposited_and_says_what_it_lacks(stored, restored, tmp_path):
    home, _ = restored
    assert "cannot be computed again" in home.artpose("export", "deposit", tmp_path, "--analysis", 1).stdout
    for table, view in {"figures": "analysis_figures", "contours": "contours"}.items():
        ((count,),) = home.sql(f"SELECT count(*) FROM {view} WHERE analysis_id = 1")
        assert len((tmp_path / "data" / f"{table}.csv").read_text().splitlines()) - 1 == count > 0
    assert "scaled to a head of 60" in (tmp_path / "methods.md").read_text()
    with pytest.raises(ArtposeError, match="cannot be computed again"):
        recompute(tmp_path)


def test_the_classifier_file_gives_the_same_answers(stored):
    command = [sys.executable, "-P", "-c", USE_CLASSIFIER, stored.folder / "sides.safetensors"]
    old = json.loads(subprocess.check_output(command, env=stored.environment))
    new = json.loads(subprocess.check_output(command, env=stored.environment | {"PYTHONPATH": str(ROOT)}))
    assert len(set(old["probabilities"])) > 1
    assert new["labels"] == old["labels"]
    assert new["probabilities"] == pytest.approx(old["probabilities"], abs=1e-5)


def test_the_history_of_corrections_is_shown_and_can_be_undone(restored):
    home, _ = restored
    assert "Joseph" in home.explorer.get("/corrections").text
    ((correction_id, figure_id),) = home.sql("SELECT correction_id, figure_id FROM corrections WHERE action = 'delete'")
    assert figure_id not in home.figure_ids()

    home.post(f"/corrections/{correction_id}/undo")
    assert figure_id in home.figure_ids()

    home.post(f"/corrections/{correction_id}/redo")
    assert figure_id not in home.figure_ids()


def test_the_coco_export_imports_as_it_did(stored, restored):
    home, _ = restored
    home.artpose("import", "coco", stored.folder / "coco.json", "--collection", "again")

    def imported(collection, view, columns):
        return home.sql(f"""
            SELECT file, position, x1, y1, x2, y2, {columns}
            FROM artworks JOIN figures USING (artwork_id) JOIN {view} USING (figure_id)
            WHERE collection = '{collection}' ORDER BY file, position, {columns}
        """)

    for view, columns in {"keypoints": "joint, x, y", "segments": "segment, length, segments.width"}.items():
        expected = imported("imported", view, columns)
        assert expected
        assert imported("again", view, columns) == expected
