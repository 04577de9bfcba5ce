"""Folders, zips and tars."""

import hashlib
import io
import os
import shutil
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import inflate64
import pytest

from artpose.errors import ArtposeError, PictureError, SourceUnavailableError
from artpose.sources import load, read, storage
from artpose.sources.listing import list_source
from tests.archives import jpeg, make_folder, make_raw_zip, make_stored_zip, make_tar, make_zip

PICTURES = {"a.jpg": jpeg(1), "deep/er/B.JPEG": jpeg(2), "100% [x]: y?.png": jpeg(3), "no extension": jpeg(4)}
CLUTTER = {
    "__MACOSX/._a.jpg": b"\0\5\x16\7",
    "deep/._b.jpg": b"\0\5\x16\7",
    "Thumbs.db": b"\xd0\xcf",
    ".DS_Store": b"\0\0\0\1Bud1",
    "notes.txt": b"hello",
    "README": b"hello",
    "phone.heic": b"....ftypheic",
}

MAKERS = {
    "folder": lambda root, files: make_folder(root / "in", files),
    **{
        f"zip {method}": lambda root, files, method=method: make_zip(root / "in.zip", files, method)
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    },
    **{
        f"tar {packing}": lambda root, files, packing=packing: make_tar(root / "download", files, packing)
        for packing in ("", "gz", "bz2", "xz")
    },
}


def listed(source):
    (listing,) = list_source(str(source))
    return listing


def contents(listing):
    """Each entry's bytes, or the cause of its failure."""

    def one(entry):
        try:
            content = read(entry.location)
        except PictureError as error:
            return error.cause
        assert content.sha256 == hashlib.sha256(content.data).digest()
        return content.data

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(listing.entries, pool.map(one, listing.entries.values()), strict=True))


@pytest.mark.parametrize("kind", MAKERS)
def test_every_file_is_a_picture_or_skipped_with_a_reason(kind, tmp_path):
    listing = listed(MAKERS[kind](tmp_path, {**PICTURES, **CLUTTER, "empty.jpg": b"", "text.jpg": b"hello"}))
    assert contents(listing) == {**PICTURES, "empty.jpg": "empty file", "text.jpg": "not a picture"}
    assert listing.skipped.keys() == CLUTTER.keys()
    assert "convert it" in listing.skipped["phone.heic"]
    assert load(listing.entries["a.jpg"].location).width == 240


@pytest.mark.parametrize("kind", MAKERS)
def test_a_source_that_is_gone_is_not_the_pictures_fault(kind, tmp_path):
    source = MAKERS[kind](tmp_path, PICTURES)
    location = listed(source).entries["a.jpg"].location
    source.rename(tmp_path / "away")
    with pytest.raises(SourceUnavailableError, match="not there"):
        read(location)


def test_a_deleted_file_is_missing_but_an_empty_mount_point_is_away(tmp_path):
    folder = make_folder(tmp_path / "in", PICTURES)
    listing = listed(folder)
    (folder / "a.jpg").unlink()
    assert contents(listing)["a.jpg"] == "missing"
    shutil.rmtree(folder)
    folder.mkdir()
    with pytest.raises(SourceUnavailableError, match="empty"):
        contents(listing)


def test_links_are_followed_but_not_in_circles(tmp_path):
    folder = make_folder(tmp_path / "in", {"a.jpg": jpeg(1), "home/plot.png": jpeg(3)})
    (folder / "more").symlink_to(make_folder(tmp_path / "elsewhere", {"b.jpg": jpeg(2)}))
    (folder / "loop").symlink_to(folder)
    (folder / "broken.jpg").symlink_to(tmp_path / "nothing")
    os.mkfifo(folder / "pipe.jpg")
    (listing,) = list_source(str(folder), leave_out=folder / "home")
    assert contents(listing) == {"a.jpg": jpeg(1), "broken.jpg": "missing", "more/b.jpg": jpeg(2)}
    assert listing.skipped.keys() == {"loop/", "pipe.jpg", "home/"}


@pytest.mark.parametrize("kind", ["folder", "tar ", "zip"])
@pytest.mark.parametrize(
    "raw", [unicodedata.normalize("NFD", "Dürer.jpg").encode(), *map("Dürer.jpg".encode, ("utf-8", "latin-1", "cp850"))]
)
def test_a_name_in_any_form_is_opened_and_shown_in_nfc(kind, raw, tmp_path):
    if kind == "zip":
        source = make_stored_zip(tmp_path / "in.zip", raw, jpeg(1))
    else:
        source = MAKERS[kind](tmp_path, {os.fsdecode(raw): jpeg(1)})
    listing = listed(source)
    assert contents(listing) == {"Dürer.jpg": jpeg(1)}
    assert "".join(listing.entries["Dürer.jpg"].location).encode(), "the location can be stored"


def test_a_zips_unicode_field_names_the_file(tmp_path):
    raw, name = "Репин.jpg".encode("cp866"), "Репин.jpg".encode()
    extra = b"up" + struct.pack("<HBI", len(name) + 5, 1, zlib.crc32(raw)) + name
    assert list(listed(make_stored_zip(tmp_path / "in.zip", raw, jpeg(1), extra=extra)).entries) == ["Репин.jpg"]


def test_names_that_differ_only_in_form_are_both_kept(tmp_path):
    files = {unicodedata.normalize(form, "é.jpg"): jpeg(seed) for seed, form in enumerate(("NFC", "NFD"))}
    assert contents(listed(make_zip(tmp_path / "in.zip", files))) == {"é.jpg": jpeg(0), "é.jpg (2)": jpeg(1)}


def test_paths_are_as_in_a_folder_however_the_archiver_wrote_them(tmp_path):
    files = {"./a.jpg": jpeg(1), "/b.jpg": jpeg(2), "c\\d.jpg": jpeg(3), "../e.jpg": jpeg(4), "f/": b""}
    assert list(listed(make_zip(tmp_path / "in.zip", files)).entries) == ["a.jpg", "b.jpg", "c/d.jpg", "../e.jpg"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_file_added_again_to_an_archive_replaces_the_first(tmp_path):
    with zipfile.ZipFile(make_zip(tmp_path / "in.zip", {"a.jpg": jpeg(1)}), "a") as archive:
        archive.writestr("a.jpg", jpeg(2))
    with tarfile.open(make_tar(tmp_path / "in.tar", {"a.jpg": jpeg(1)}), "a") as archive:
        archive.add(make_folder(tmp_path, {"a.jpg": jpeg(2)}) / "a.jpg", "a.jpg")
    for listing in map(listed, (tmp_path / "in.zip", tmp_path / "in.tar")):
        assert contents(listing) == {"a.jpg": jpeg(2)}
        assert list(listing.skipped) == ["a.jpg"]


def test_zip64_with_members_beyond_four_gigabytes(tmp_path):
    with (tmp_path / "in.zip").open("wb") as file:
        file.seek(5 << 30)
        with zipfile.ZipFile(file, "w") as archive, archive.open("a.jpg", "w", force_zip64=True) as member:
            member.write(jpeg(1))
    assert contents(listed(tmp_path / "in.zip")) == {"a.jpg": jpeg(1)}
    (tmp_path / "in.zip").unlink()


def test_deflate64_as_windows_writes_it(tmp_path):
    data, deflater = jpeg(1, 900, 700) + bytes(70_000), inflate64.Deflater()
    packed = deflater.deflate(data) + deflater.flush()
    assert contents(listed(make_raw_zip(tmp_path / "in.zip", b"a.jpg", packed, 9, len(data), zlib.crc32(data)))) == {
        "a.jpg": data
    }


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_two_damaged_members_fail_and_the_rest_load(method, tmp_path):
    files = {f"{seed}.jpg": jpeg(seed) for seed in range(5)}
    path = make_zip(tmp_path / "in.zip", files, method)
    data = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        data[archive.getinfo("1.jpg").header_offset + 900] ^= 0xFF
        data[archive.getinfo("3.jpg").header_offset] ^= 0xFF
    path.write_bytes(data)
    assert contents(listed(path)) == files | dict.fromkeys(["1.jpg", "3.jpg"], "damaged in the archive")


def test_bombs_and_what_cannot_be_unpacked_are_refused_one_by_one(tmp_path):
    packed = zlib.compress(jpeg(1) + bytes(50 << 20), 1, wbits=-15)
    cases = {
        "archive bomb": {"method": 8, "size": 4_000_000_000},
        "damaged in the archive": {"method": 8, "size": 9000},
        "encrypted": {"method": 8, "size": 9000, "flags": 1},
        "unsupported compression": {"method": 98, "size": 9000},
    }
    for cause, options in cases.items():
        assert contents(listed(make_raw_zip(tmp_path / "in.zip", b"a.jpg", packed, **options))) == {"a.jpg": cause}


@pytest.mark.parametrize("kind", ["zip 8", "tar "])
def test_one_member_costs_the_same_in_an_archive_of_any_size(kind, tmp_path, monkeypatch):
    class Counting(io.FileIO):
        total = 0

        def read(self, size):
            Counting.total += size
            return super().read(size)

    costs = []
    for others in (1, 2000):
        files = {f"{number}.jpg": b"x" for number in range(others)} | {"a.jpg": jpeg(1)}
        location = listed(MAKERS[kind](tmp_path, files)).entries["a.jpg"].location
        with monkeypatch.context() as patch:
            patch.setattr(storage, "open_file", Counting)
            Counting.total = 0
            assert read(location).data == jpeg(1)
        costs.append(Counting.total)
    assert costs[0] == costs[1] < len(jpeg(1)) + 2000


@pytest.mark.parametrize("kind", ["zip 0", "tar ", "tar gz"])
def test_an_archive_that_was_rewritten_never_gives_another_picture(kind, tmp_path):
    same_size = [jpeg(seed).ljust(20_000, b"\0") for seed in range(2)]
    listing = listed(MAKERS[kind](tmp_path, {"a.jpg": same_size[0]}))
    assert contents(listing) == {"a.jpg": same_size[0]}
    MAKERS[kind](tmp_path, {"b.jpg": same_size[1]})
    assert contents(listing) == {"a.jpg": "damaged in the archive"}


@pytest.mark.parametrize("packing", ["", "gz", "xz"])
def test_a_tar_that_is_cut_short_gives_what_it_has_and_says_so(packing, tmp_path):
    path = make_tar(tmp_path / "in.tar", {f"{seed}.jpg": jpeg(seed) for seed in range(4)}, packing)
    os.truncate(path, path.stat().st_size * 6 // 10)
    listing = listed(path)
    found = contents(listing)
    assert [found["0.jpg"], found["1.jpg"]] == [jpeg(0), jpeg(1)]
    assert found["2.jpg"] in ("truncated", "damaged in the archive")
    assert "cut short" in "".join(listing.skipped.values())


@pytest.mark.parametrize("damaged", ["1.jpg", "2.jpg"])
def test_a_damaged_tar_header_loses_only_its_file(damaged, tmp_path):
    files = {f"{seed}.jpg": jpeg(seed) for seed in range(3)}
    path = make_tar(tmp_path / "in.tar", files)
    path.write_bytes(path.read_bytes().replace(damaged.encode(), b"?????"))
    listing = listed(path)
    assert contents(listing) == {name: data for name, data in files.items() if name != damaged}
    assert ["header is damaged" in reason for reason in listing.skipped.values()] == [True]


def test_links_in_a_tar_lead_to_their_members(tmp_path):
    folder = make_folder(tmp_path / "in", {"a.jpg": jpeg(1)})
    (folder / "b.jpg").hardlink_to(folder / "a.jpg")
    (folder / "c.jpg").symlink_to("a.jpg")
    (folder / "d.jpg").symlink_to(folder / "a.jpg")
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        archive.add(folder, ".")
    listing = listed(tmp_path / "in.tar")
    assert contents(listing) == dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], jpeg(1))
    assert list(listing.skipped) == ["d.jpg"]


def test_archives_in_a_folder_are_sources_and_those_in_archives_are_not(tmp_path):
    folder = make_folder(tmp_path / "in", {"a.jpg": jpeg(1), "cut.zip": b"PK\3\4", "__MACOSX/._b.zip": b""})
    make_zip(folder / "b.zip", {"b.jpg": jpeg(2), "inner.zip": b"PK"})
    outer, inner = list_source(str(folder))
    assert (list(outer.entries), list(inner.entries)) == (["a.jpg"], ["b.jpg"])
    assert "cut short" in outer.skipped["cut.zip"]
    assert "hidden" in outer.skipped["__MACOSX/._b.zip"]
    assert "inside an archive" in inner.skipped["inner.zip"]


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("absent", None, "does not exist"),
        ("cut.zip", b"PK\3\4 and no more", "cut short"),
        ("x.tar.gz", b"\x1f\x8b nothing", "not a tar"),
        ("x.7z", bytes(range(256)) * 9, "is not a picture, a zip"),
        ("manifest.json", b'{\n"type": "Manifest",\n}', "not valid JSON.*line 3"),
        ("works.csv", b"file,artist\na.jpg,Titian\n", "--catalogue"),
    ],
)
def test_what_is_no_source_is_refused_in_a_sentence(name, data, words, tmp_path):
    make_folder(tmp_path, {name: data} if data else {})
    with pytest.raises(ArtposeError, match=words):
        list_source(str(tmp_path / name))
