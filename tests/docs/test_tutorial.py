"""The tutorial and the how-to pages, typed into a shell as they stand."""

import json
import re
import shlex
import signal
import subprocess

import httpx
import pytest

from tests.rig.command import ROOT, Artpose, wait_until

pytestmark = [pytest.mark.servers, pytest.mark.nets]

TUTORIAL = ROOT / "docs" / "tutorial.md"
HOW_TOS = sorted((ROOT / "docs" / "how-to").glob("*.md"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def type_in(artpose, block):
    """Run a block of commands beside the home, and return what it printed."""
    script = f'artpose() {{ {shlex.join(artpose.command())} "$@"; }}\n{block}'
    done = subprocess.run(
        ["bash", "-ec", script], cwd=artpose.home.parent, env=artpose.env, capture_output=True, text=True
    )
    assert done.returncode == 0, block + done.stdout + done.stderr
    return done.stdout + done.stderr


def visit_explorer(artpose, block):
    """Start the explorer, and return the page at the address that it prints."""
    _, *arguments = shlex.split(block)
    server = artpose.start(*arguments)
    try:
        address = wait_until(lambda: re.search(r"http://\S+", server.output))[0]
        return httpx.get(address, follow_redirects=True, trust_env=False, timeout=60).raise_for_status().text
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(30)


@pytest.fixture(scope="module")
def reader(new_database, tmp_path_factory):
    """The command after the whole tutorial. `seen` holds what each block showed."""
    artpose = Artpose(tmp_path_factory.mktemp("tutorial") / "artpose-data", new_database())
    try:
        artpose.seen = [
            visit_explorer(artpose, block) if block.startswith("artpose serve") else type_in(artpose, block)
            for block in blocks(TUTORIAL, "sh")
        ]
        yield artpose
    finally:
        artpose.kill_all()


def shown_by(reader, words):
    """Return what the first block with these words showed."""
    return next(seen for block, seen in zip(blocks(TUTORIAL, "sh"), reader.seen, strict=True) if words in block)


def test_the_tutorial_prints_what_it_says(reader):
    for line in "".join(blocks(TUTORIAL, "text")).splitlines():
        assert line in "".join(reader.seen)
    assert "Boulder School" in shown_by(reader, "artpose serve")


def test_the_first_answer_is_among_the_undraped(reader):
    schools = re.findall(r"(\w+) School \(imaginary\) +undraped +\d+ +\d", shown_by(reader, "FROM proportions"))
    assert schools == ["Boulder", "Compass", "Reed"]
    assert (reader.home.parent / "stoutest.png").is_file()


def test_the_finding_stands_against_both_other_schools(reader):
    lows = dict(re.findall(r"(\w+) School \(imaginary\) +[\d.]+ +([\d.]+)", shown_by(reader, "ratio_low")))
    assert lows.keys() == {"Compass", "Reed"}
    assert all(float(low) > 1 for low in lows.values())


def test_the_tutorial_ends_with_a_deposit(reader):
    folder = reader.home.parent / "boulder-deposit"
    resources = json.loads((folder / "datapackage.json").read_text())["resources"]
    assert resources
    assert all((folder / resource["path"]).is_file() for resource in resources)
    differences = (folder / "data" / "proportion_differences.csv").read_text()
    assert re.search('"Boulder School.*"stoutness","artist","Reed School', differences)


@pytest.mark.parametrize("page", HOW_TOS, ids=lambda page: page.stem)
def test_each_how_to_runs(reader, page):
    for block in blocks(page, "sh"):
        assert type_in(reader, block)
    for query in blocks(page, "sql"):
        assert reader.sql(query)
