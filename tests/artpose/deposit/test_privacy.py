import pytest
from hypothesis import given
from hypothesis import strategies as st

from artpose.catalogue.credits import credit_columns
from artpose.deposit.privacy import GroupNames, public_model, public_text


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("/home/ada/My Pictures/a b.jpg", "…/a b.jpg"),
        ("/Users/ada.lovelace", "…"),
        ("scanned to /Volumes/Big Disk/ada/1.tif; CC0", "scanned to …/1.tif; CC0"),
        ("model=/srv/ada/weights", "model=…"),
        (r"C:\Users\Ada Lovelace\a.JPG", "…/a.JPG"),
        ("(see D:/ada/scans)", "(see …"),
        (r"\\nas\ada\a.png", "…/a.png"),
        ("~ada/a.jpg", "…/a.jpg"),
        ("../../ada/a.jpg", "…/a.jpg"),
        ("backup/home/ada/a.jpg", "…/a.jpg"),
        ("file:///home/ada/My Pictures/a.jpg", "…/a.jpg"),
        ("ada@nas:scans/a.jpg", "…/a.jpg"),
        ("s3://adas-bucket/a.jpg", "…/a.jpg"),
        ("https://ada:pw@museum.example/a.jpg", "https://museum.example/a.jpg"),
        ("https://ada:p/w@museum.example/a.jpg", "…"),
        ("see https://museum.example/a.jpg?hdnts=1f~ab now", "see https://museum.example/a.jpg?… now"),
        ("https://museum.example/a;jsessionid=1F", "https://museum.example/a?…"),
        ("https://museum.example/a#k3y", "https://museum.example/a?…"),
        ("ada:pw@museum.example/a?code=1F", "museum.example/a?…"),
        ("https://cloud.example/s/1F2E/a.jpg", "https://cloud.example/…/a.jpg"),
        ("https://cloud.example/s/1F2E", "https://cloud.example/…"),
        ("http://10.0.0.7:8000/ada/a.jpg", "…/a.jpg"),
        ("http://adas-laptop.local/a.jpg", "…/a.jpg"),
        ("http://localhost/a.jpg", "…/a.jpg"),
    ],
)
def test_what_is_private_is_taken_out(text, public):
    assert public_text(text) == public


@pytest.mark.parametrize(
    "text",
    [
        "Baroque/rubens/a.jpg",
        "Mary / Maria / Marie",
        "c. 1503/04, or 1510/12",
        "Gift of A. and B., 1929 (inv. 29/100/6)",
        "(https://museum.example/home/works/12)",
        "https://creativecommons.org/licenses/by/4.0/",
        "Where are we going? Oil/canvas",
        "year>=1500",
    ],
)
def test_the_rest_stays(text):
    assert public_text(text) == text


def test_trained_weights_lose_their_folder():
    assert public_model("default, /home/ada/a, b") == "default, fine-tuned weights"
    assert public_model("own.module:factory") == "own.module:factory"


@given(st.lists(st.sampled_from(["", "=a", "'=a", "/a/b/c", "/a/b/d", "…", "… (2)", "… (3)", " (2)"]), unique=True))
def test_groups_stay_apart_and_none_is_taken_for_the_nameless(names):
    group_names = GroupNames()
    public = [group_names(name) for name in names]
    assert len({"", *public}) == len(names) + 1
    assert [group_names(name) for name in names] == public


def test_only_columns_of_credits_are_chosen():
    columns = ["Credit Line", "Rights and Reproduction", "license", "Repository", "acno", "Link Resource", "Notes"]
    columns += ["IMAGE_LINK", "Artist ULAN URL", "insurance value", "owner"]
    assert credit_columns(columns) == {
        "credit": ["Credit Line"],
        "rights": ["Rights and Reproduction", "license"],
        "holder": ["Repository"],
        "inventory": ["acno"],
        "link": ["Link Resource"],
    }
