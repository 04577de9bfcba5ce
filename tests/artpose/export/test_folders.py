import shutil

import pytest

from artpose.export.folders import foreign_file, replacing_export


def export(folder, *names):
    with replacing_export(folder, has_pictures=False) as draft:
        for name in names:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text("exported")


@pytest.mark.parametrize("name", ["1_keypoints.json", "a/2_keypoints.json", "figure_1.jpg", "crops.csv"])
@pytest.mark.parametrize("after_an_export", [False, True])
def test_a_users_file_is_foreign_whatever_its_name(tmp_path, name, after_an_export):
    if after_an_export:
        export(tmp_path, "1_keypoints.json", "crops.csv")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my works")
    assert foreign_file(tmp_path) == tmp_path / name


def test_an_export_is_replaced_whole_even_after_a_copy(tmp_path):
    export(tmp_path / "first", "a/b/é_keypoints.json", "2_keypoints.json", "3_keypoints.json")
    folder = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copy)
    (folder / ".DS_Store").touch()
    (folder / "3_keypoints.json").unlink()
    assert foreign_file(folder) is None
    export(folder, "c/4_keypoints.json")
    assert {path.name for path in folder.rglob("*")} == {".DS_Store", ".artpose-files", "c", "4_keypoints.json"}


def test_a_failed_export_leaves_the_earlier_one(tmp_path):
    export(tmp_path, "1_keypoints.json")
    with pytest.raises(IsADirectoryError):
        export(tmp_path, "a/2_keypoints.json", "a")
    assert [path.name for path in tmp_path.rglob("*.json")] == ["1_keypoints.json"]
    assert foreign_file(tmp_path) is None
