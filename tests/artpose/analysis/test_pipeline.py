"""A whole analysis, with no database."""

import re
from pathlib import Path

import numpy as np
import pytest

from artpose.analysis.contours import DRAPED, UNDRAPED
from artpose.analysis.corpus import Corpus
from artpose.analysis.parameters import Parameters
from artpose.analysis.pipeline import analyse_corpus
from artpose.analysis.reasons import Reason
from artpose.errors import ArtposeError
from artpose.skeleton import SEGMENTS
from tests.stick_figures import ARMS_UP, BUILD, STANDING, figures_of, half_length, like, write_openpose

MANUAL = Path(__file__).parents[3] / "docs" / "library.md"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    write_openpose(tmp_path / "poses", "Rubens", like(ARMS_UP, 12))
    write_openpose(tmp_path / "poses", "Giotto", like(STANDING, 8))
    monkeypatch.chdir(tmp_path)
    _, section = MANUAL.read_text().split("## A whole analysis")
    whole_analysis, tree_alone = re.findall(r"```python\n(.*?)```", section, re.DOTALL)

    names = {}
    exec(whole_analysis, names)
    assert names["by_artist"].names == ["Giotto", "Rubens"]
    assert names["wrist_y"] == pytest.approx([172, -172], abs=10)
    clustering = names["analysis"].clusterings["whole"]
    assert len(clustering.sizes) == 5
    assert clustering.sizes.sum() == 20

    exec(tree_alone, names)
    assert names["clusters"].tolist() == clustering.tree.cut(10).tolist()


def test_columns_and_years_go_by_artwork_and_labels_by_figure():
    artworks = [figures_of(like(STANDING, 2), BUILD), figures_of(half_length(like(ARMS_UP, 1)))]
    corpus = Corpus.from_figures(
        artworks,
        columns={"artist": ["Giotto", None]},
        labels={"drapery": ["draped", "undraped", None]},
        years=[1305, None],
    )
    analysis = analyse_corpus(corpus)

    assert [grouping.column for grouping in analysis.groupings] == ["all", "artist", "drapery", "years"]
    assert analysis.grouping("years").names == ["1305", None]
    assert analysis.grouping("artist").codes.tolist() == [0, 0, 1]
    assert analysis.reasons["contours"].tolist() == [Reason.USED, Reason.USED, Reason.NO_SEGMENTS]
    assert analysis.builds.draperies.tolist() == [DRAPED, UNDRAPED]
    everyone = analysis.contours[analysis.grouping("all")]
    assert everyone.figures[0, [DRAPED, UNDRAPED], SEGMENTS.index("torso")].tolist() == [1, 1]
    assert analysis.clusterings["whole"].figure_ids.tolist() == [0, 1]
    assert analysis.clusterings["upper"].figure_ids.tolist() == [0, 1, 2]


def test_the_corpus_is_left_as_it_was_and_gives_the_same_numbers_again():
    corpus = Corpus.from_figures([figures_of(pose[None], BUILD) for pose in like(STANDING, 30)])
    for array in (corpus.poses, corpus.segments, corpus.wholeness, corpus.artwork_ids):
        array.flags.writeable = False
    first = analyse_corpus(corpus, Parameters(clusters=3, mirror=True))
    second = analyse_corpus(corpus, Parameters(clusters=3, mirror=True))
    assert np.array_equal(first.rarity, second.rarity)
    assert np.array_equal(first.clusterings["whole"].stability, second.clusterings["whole"].stability)


def test_artworks_with_no_figures_give_an_empty_analysis():
    analysis = analyse_corpus(Corpus.from_figures([figures_of(like(STANDING, 0))]))
    assert not analysis.ellipses
    assert not analysis.clusterings


def test_mistakes_are_one_sentence():
    artworks = [figures_of(like(STANDING, 2))]
    with pytest.raises(ArtposeError, match="needs an artwork"):
        Corpus.from_figures([])
    with pytest.raises(ArtposeError, match="'artist' has 2 values, and needs 1"):
        Corpus.from_figures(artworks, columns={"artist": ["Giotto", "Giotto"]})
    with pytest.raises(ArtposeError, match="'gender' has 1 values, and needs 2"):
        Corpus.from_figures(artworks, labels={"gender": ["male"]})
    with pytest.raises(ArtposeError, match=r"not grouped by 'style'\. Choose one of: all"):
        analyse_corpus(Corpus.from_figures(artworks)).grouping("style")


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    poses = np.concatenate([like(STANDING, 9), half_length(like(ARMS_UP, 4)), like(ARMS_UP, 7)])
    corpus = Corpus.from_figures([figures_of(pose[None], BUILD) for pose in poses])

    def numbers():
        analysis = analyse_corpus(corpus, Parameters(clusters=2, mirror=True))
        ellipses = analysis.ellipses[analysis.grouping("all")]
        skeletons = analysis.clusterings["upper"].skeletons
        return [*analysis.reasons.values(), analysis.rarity, analysis.builds.sizes, ellipses.x_margin, skeletons.poses]

    at_once = numbers()
    for module in ("blocks", "proportions", "clusters"):
        monkeypatch.setattr(f"artpose.analysis.{module}.BLOCK_ROWS", 3)
    for blockwise, expected in zip(numbers(), at_once, strict=True):
        np.testing.assert_allclose(blockwise, expected, atol=1e-6)
