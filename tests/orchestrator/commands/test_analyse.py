"""The paper's own data, through the commands."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from artpose.skeleton import ANGLES


@pytest.fixture(scope="module")
def authors(new_artpose, shared):
    artpose, folder = new_artpose(), shared / "artistic-pose"
    artpose("import", "openpose", folder / "openpose", "--catalogue", folder / "catalogue.csv")
    artpose("import", "labels", folder / "joint_angles.csv")
    artpose.said = artpose("analyse", "--method", "paper", "--by", "gender", "--clusters", 5).stdout
    return artpose


@pytest.fixture(scope="module")
def table(authors, shared):
    """The figures' ids, and their (213, 13) published radians."""
    columns = [
        "_".join(joint.title().replace("Right_", "R").replace("Left_", "L").replace("_", "") for joint in joints)
        for joints in ANGLES.values()
    ]
    ids = {
        (file, place): key
        for file, place, key in authors.sql(
            "SELECT file, position, figure_id FROM figures JOIN artworks USING (artwork_id)"
        )
    }
    with (shared / "artistic-pose" / "joint_angles.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    radians = np.array([[row[column] or "nan" for column in columns] for row in rows], float)
    return [ids[row["file"], int(row["person"])] for row in rows], radians


def test_every_person_comes_in_with_the_gender_given(authors):
    assert dict(authors.sql("SELECT gender, count(*) FROM figures GROUP BY 1")) == {"male": 66, "female": 145, None: 47}
    assert authors.sql("SELECT count(*), count(width), count(artist) FROM artworks") == [(145, 9, 145)]


def test_angles_agree_with_the_authors(authors, table):
    ours = {
        (key, angle): degrees for key, angle, degrees in authors.sql("SELECT figure_id, angle, degrees FROM angles")
    }
    found = np.array([[ours.get((key, angle), np.nan) for angle in ANGLES] for key in table[0]])
    assert found == pytest.approx(np.degrees(table[1]), abs=0.01, nan_ok=True)


def test_the_papers_method_gives_scipys_tree_at_every_cut(authors, table):
    merges = linkage(np.nan_to_num(table[1]), "complete")
    heights = authors.sql("SELECT height FROM cluster_members WHERE analysis_id = 1 AND split > 1 ORDER BY split DESC")
    assert np.ravel(heights) == pytest.approx(merges[:, 2], abs=1e-4)
    for count in range(2, 213):
        ours = dict(authors.sql(f"SELECT * FROM cut(1, {count})"))
        pairs = {(ours[key], theirs) for key, theirs in zip(table[0], fcluster(merges, count, "maxclust"), strict=True)}
        assert len(pairs) == len(set(ours.values())) == count


def test_ellipses_grow_outwards_by_either_method(authors):
    authors("analyse", "--no-report")
    rows = authors.sql(
        "SELECT analysis_id, group_name, joint, area FROM ellipses WHERE group_name IN ('all', 'male', 'female')"
    )
    areas = {row[:3]: row[3] for row in rows}
    for analysis, group in {key[:2] for key in areas}:
        for side in ("left", "right"):
            for limb in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")):
                inner, middle, outer = (areas[analysis, group, f"{side}_{joint}"] for joint in limb)
                assert inner < middle < outer, (analysis, group, side, limb)


def test_it_says_what_it_used_and_where_the_report_is(authors):
    assert "Whole-body clusters: 213 figures; left out 45 (no whole torso)" in authors.said
    assert "Cluster 5" in Path(authors.said.rpartition("Report: ")[2].strip()).read_text()


def test_a_tree_is_cut_again_from_the_command(authors):
    authors("analyse", "--recut", 1, "--clusters", 12, "--no-report")
    assert authors.sql(
        "SELECT count(*), sum(size) FROM clusters JOIN analyses USING (analysis_id) WHERE cut_from = 1"
    ) == [(12, 213)]


def test_a_mistake_is_one_sentence(authors):
    done = authors("analyse", "--by", "painter", check=False)
    assert done.returncode and done.stderr.startswith("There is no column named 'painter'. Choose one of:")


def test_the_manuals_queries_run(authors):
    manual = (Path(__file__).parents[3] / "docs" / "analyses.md").read_text()
    answers = [authors.sql(query) for query in re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)]
    # Imported poses have no contours to compare.
    assert [len(rows) for rows in answers] == [0, 40, 20]
