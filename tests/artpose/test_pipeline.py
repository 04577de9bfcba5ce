import inspect
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import artpose
from artpose import gallery
from artpose.errors import ArtposeError, PictureError
from artpose.models import Runtime, Sightings
from artpose.models.interface import SingleLook
from artpose.pictures import Picture
from artpose.pipeline import Pipeline

ROOT = Path(__file__).parents[2]
LANDSCAPE = 6

pytestmark = pytest.mark.nets


def picture_of(work):
    return Picture(work.rgb, *work.rgb.shape[1::-1])


def jpeg(rgb):
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


def assert_same(one, other):
    for field in fields(one):
        np.testing.assert_array_equal(getattr(one, field.name), getattr(other, field.name), field.name)


def assert_near(one, other, share=0.02):
    assert len(one) == len(other)
    one, other = (each[each.boxes[:, 0].argsort()] for each in (one, other))
    sides = (other.boxes[:, 2:] - other.boxes[:, :2]).max(1)
    if len(one):
        assert np.nanmedian(np.linalg.norm(one.poses - other.poses, axis=2) / sides[:, None]) < share


@pytest.fixture(scope="module")
def pipeline():
    """On the GPU where there is one."""
    return Pipeline()


@pytest.fixture(scope="module")
def works():
    return gallery.works(7)


@pytest.fixture(scope="module")
def found(pipeline, works):
    return pipeline.analyse([picture_of(work) for work in works])


def test_drawn_figures_are_found_and_a_landscape_has_none(works, found):
    assert len(found[LANDSCAPE]) == 0
    for work, figures in zip(works, found, strict=True):
        assert_near(figures, work.figures, share=0.04)


def test_results_do_not_depend_on_the_batch_or_the_number_of_cores(works, found):
    lone = Pipeline(runtime=Runtime(threads=1))
    for number in (1, 4):
        assert_same(lone.analyse([picture_of(works[number])])[0], found[number])
    for figures, expected in zip(lone.analyse([picture_of(work) for work in works[::-1]]), found[::-1], strict=True):
        assert_same(figures, expected)


def test_the_fast_path_agrees_with_plain_float32(works, found):
    plain = Pipeline(runtime=Runtime("torch"))
    for number in (0, 5):
        (exact,) = plain.analyse([picture_of(works[number])])
        assert_near(found[number], exact, share=0.01)
        assert (found[number].embeddings.astype(float) * exact.embeddings).sum() > 0.97


def test_a_large_scan_is_decoded_small_and_answered_at_full_size(pipeline, works, found):
    (scan,) = pipeline.analyse_files([jpeg(cv2.resize(works[0].rgb, None, fx=5, fy=5))])
    assert (scan.height, scan.width) == tuple(5 * side for side in works[0].rgb.shape[:2])
    assert np.nanmedian(np.abs(scan.figures.poses / 5 - found[0].poses)) < 4


def test_a_bad_file_gives_its_error_and_its_batch_goes_on(pipeline, works):
    good = jpeg(works[0].rgb)
    results = pipeline.analyse_files([good[:2000], good, b"no picture"])
    assert [isinstance(result, PictureError) for result in results] == [True, False, True]
    assert len(results[1].figures) == 1
    assert isinstance(pipeline.analyse_files([b""])[0], PictureError)
    assert pipeline.analyse_files([]) == []


def test_files_may_be_named_by_strings(pipeline, works, tmp_path):
    (tmp_path / "work.jpg").write_bytes(jpeg(works[0].rgb))
    found, missing = pipeline.analyse_files([f"{tmp_path}/work.jpg", f"{tmp_path}/absent.jpg"])
    assert len(found.figures) == 1
    assert "absent.jpg" in str(missing)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2)])
def test_a_sliver_of_a_picture_is_analysed(pipeline, shape):
    assert len(pipeline.analyse([Picture(np.zeros((*shape, 3), np.uint8), *shape[::-1])])[0]) == 0


def test_given_boxes_are_read_in_their_order(pipeline, works):
    true = works[1].figures[[1, 0]]
    nobody, pair = pipeline.read([picture_of(works[0]), picture_of(works[1])], [np.empty((0, 4)), true.boxes])
    assert len(nobody) == 0
    np.testing.assert_array_equal(pair.boxes, true.boxes)
    assert_near(pair, true, share=0.04)
    assert len(pipeline.read([picture_of(works[0])], [np.array([[-1e9, 0, 1e9, 0], [1e6, 1e6, 1e7, 1e7]])])[0]) == 2
    with pytest.raises(ArtposeError, match="x1, y1, x2, y2"):
        pipeline.read([picture_of(works[0])], [np.array([[200, 200, 50, 50]])])


def test_a_notebook_needs_one_call(works, found, tmp_path):
    assert_same(artpose.analyse(works[0].rgb), found[0])
    (tmp_path / "a.jpg").write_bytes(jpeg(works[0].rgb))
    figures = artpose.analyse(str(tmp_path / "a.jpg"))
    assert np.asarray(artpose.draw(str(tmp_path / "a.jpg"), figures)).shape == works[0].rgb.shape
    with pytest.raises(ArtposeError, match="uint8 RGB"):
        artpose.analyse(works[0].rgb / 255)
    with pytest.raises(PictureError, match=r"absent\.jpg"):
        artpose.analyse(tmp_path / "absent.jpg")


class OneFigure:
    batch_size, longest_side = 2, 64

    def __init__(self, runtime=None, error=None):
        self.error = error

    def look(self, rgbs, boxes=None):
        if self.error:
            raise self.error
        n = len(rgbs)
        return Sightings(np.arange(n), np.tile([1.0, 1, 9, 9], (n, 1)), np.ones(n), np.ones((n, 1, 3)), ["nose"])


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), MemoryError),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), MemoryError),
        (RuntimeError("shapes do not match"), RuntimeError),
    ],
)
def test_running_out_of_memory_is_a_memory_error(pipeline, works, monkeypatch, error, raised):
    monkeypatch.setattr(pipeline, "model", SingleLook(OneFigure(error=error)))
    with pytest.raises(raised):
        pipeline.analyse([picture_of(works[0])])


def modules_after(code, **environment):
    script = f"import sys\n{code}\nprint(*(name for name, module in sys.modules.items() if module))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=os.environ | environment, text=True)
    return set(printed.split())


def test_importing_the_package_costs_nothing():
    assert not {"numpy", "torch"} & modules_after("import artpose.errors")


def test_anybodys_model_plugs_in_without_torch(tmp_path):
    head = "import numpy as np\nfrom artpose.models import Sightings\n"
    (tmp_path / "mine.py").write_text(head + inspect.getsource(OneFigure))
    code = "import artpose, numpy; assert len(artpose.analyse(numpy.zeros((9, 9, 3), 'u1'), 'mine:OneFigure')) == 1"
    assert "torch" not in modules_after(code, PYTHONPATH=str(tmp_path))


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU runs the nets unconverted")
def test_converted_nets_load_without_transformers_the_hub_or_telemetry(pipeline):
    loaded = modules_after("import artpose; artpose.Pipeline()")
    assert "openvino" in loaded
    assert not {"transformers", "huggingface_hub", "openvino_telemetry", "torchvision"} & loaded


@pytest.mark.skipif(torch.cuda.is_available(), reason="it concerns the CPU")
def test_a_processor_with_only_avx2_gives_the_same_figures(works, found, tmp_path):
    code = f"""
import artpose.gallery, numpy
numpy.save({str(tmp_path / "poses.npy")!r}, artpose.analyse(artpose.gallery.work(0).rgb).poses)"""
    modules_after(code, ONEDNN_MAX_CPU_ISA="AVX2")
    poses = np.load(tmp_path / "poses.npy")
    assert poses.shape == found[0].poses.shape
    assert np.median(np.abs(poses - found[0].poses)) < 3
