import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from artpose.analysis.corpus import span_start, spans_of_years
from artpose.analysis.ellipses import joint_ellipses, normalise_poses
from artpose.analysis.groups import Grouping, Units, jackknife
from artpose.analysis.shares import cluster_shares, holm_correction
from artpose.skeleton import JOINT
from tests.stick_figures import STANDING, like, without


def mean_of(values, artworks):
    return jackknife(values[:, None], Units.of(np.zeros(len(values), int), artworks, 1))


@given(st.integers(2, 50), st.integers(0, 1000))
def test_with_one_figure_a_work_the_interval_is_students(count, seed):
    values = np.random.default_rng(seed).normal(size=count)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_of(values, np.arange(count)).margins[0, 0] == pytest.approx((high - low) / 2)


def test_copying_each_works_figures_does_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=12)
    crowded = mean_of(np.repeat(values, 30), np.repeat(np.arange(12), 30))
    assert crowded.margins == pytest.approx(mean_of(values, np.arange(12)).margins)
    assert np.isnan(mean_of(values, np.zeros(12, int)).margins).all()


def test_intervals_cover_the_truth_when_figures_come_in_like_crowds():
    random = np.random.default_rng(0)
    trials = 1000
    works = 8
    artworks = np.repeat(np.arange(trials * works), random.integers(1, 8, trials * works))
    values = random.normal(size=trials * works)[artworks] + random.normal(0, 0.3, len(artworks))
    found = jackknife(values[:, None], Units.of(artworks // works, artworks, trials))
    assert 0.92 < (np.abs(found.values) < found.margins).mean() < 0.98


@given(st.floats(-3, 3), st.floats(0.1, 10))
def test_normalising_undoes_turning_and_scaling(turn, scale):
    turned = scale * STANDING @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] + 77
    assert normalise_poses(turned[None])[0] == pytest.approx(1.5 * STANDING, abs=1e-3)
    assert np.linalg.norm(normalise_poses(turned[None], "paper")[0, JOINT["nose"]]) == pytest.approx(60)


def test_an_ellipse_is_half_a_standard_deviation_along_the_principal_axes():
    poses = like(STANDING, 200).astype(float) @ [[3, 1], [0, 1]]
    poses[:50] = without(poses[:50], "nose")
    (found,) = joint_ellipses(poses, np.arange(200), [Grouping.of("all", ["all"] * 200)]).values()
    variances, axes = np.linalg.eigh(np.cov(poses[50:, 0].T))
    assert found.figures[0, :2].tolist() == [150, 200]
    assert [found.semi_minor[0, 0], found.semi_major[0, 0]] == pytest.approx(np.sqrt(variances) / 2)
    assert np.tan(np.radians(found.tilt[0, 0])) == pytest.approx(axes[1, 1] / axes[0, 1])
    assert found.area_low[0, 0] < np.pi * np.sqrt(variances.prod()) / 4 < found.area_high[0, 0]


def claims(clusters, artworks, artists):
    found = cluster_shares(clusters, clusters.max() + 1, artworks, Grouping.of("artist", artists))
    sure = holm_correction(found.p, found.comparisons) < 0.05
    return set(zip(found.groups[sure].tolist(), found.clusters[sure].tolist(), strict=True))


def test_chance_alone_gives_hardly_any_claim_among_a_thousand_comparisons():
    random = np.random.default_rng(0)
    false_claims = 0
    for _ in range(40):
        artworks = np.repeat(np.arange(1500), random.integers(1, 6, 1500))
        clusters = np.where(random.random(len(artworks)) < 0.7, random.integers(10, size=1500)[artworks], 0)
        false_claims += bool(claims(clusters, artworks, [f"{work % 100:02}" for work in artworks]))
    assert false_claims <= 3


def test_a_habit_over_many_works_is_claimed_and_one_crowded_work_is_not():
    clusters = np.concatenate([np.zeros(30, int), np.arange(300) % 5])
    artists = ["A"] * 30 + ["B"] * 150 + ["C"] * 150
    assert claims(clusters, np.arange(330), artists) == {(0, 0)}
    assert claims(clusters, np.maximum(np.arange(330), 29), artists) == set()


def test_holm_by_hand():
    assert holm_correction(np.array([0.04, 0.01, np.nan, 0.012]), 4) == pytest.approx(
        [0.08, 0.04, np.nan, 0.04], nan_ok=True
    )


@pytest.mark.parametrize(
    ("years", "names"),
    [
        ([], []),
        ([np.nan], [None]),
        ([1503, 1506], ["1503", "1506"]),
        ([1320, np.nan, 1910], ["1300–1349", "1900–1949", None]),
    ],
)
def test_years_fall_in_round_spans(years, names):
    assert spans_of_years(np.array(years, float)).names == names


@given(st.lists(st.integers(-3000, 2100), min_size=1))
def test_a_spans_name_gives_back_its_start(years):
    spans = spans_of_years(np.array(years, float))
    starts = np.array([span_start(name) for name in spans.names])
    assert (np.searchsorted(starts, years, side="right") - 1 == spans.codes).all()
