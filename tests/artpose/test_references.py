import tomllib

import yaml
from typer.testing import CliRunner

from artpose import references
from orchestrator.main import command_line
from tests.rig.command import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_citation_file_names_this_version_and_both_papers():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert (citation["title"], citation["version"]) == (PROJECT["name"], PROJECT["version"])
    papers = (references.BODY_REPRESENTATIONS, references.CHARACTERS)
    for cited, paper in zip(citation["references"], papers, strict=True):
        authors = tuple(f"{author['family-names']}, {author['given-names']}" for author in cited["authors"])
        assert (authors, cited["year"], cited["title"]) == (paper.authors, paper.year, paper.title)
        assert f"{cited['start']}–{cited['end']}" in paper.source


def test_the_notice_in_the_package_covers_every_file_of_weights():
    (notice,) = PROJECT["license-files"]
    weights = [path.name for path in (ROOT / "artpose").rglob("*.safetensors")]
    assert weights
    assert [name for name in weights if name not in (ROOT / notice).read_text()] == []


def test_the_command_says_the_same_version():
    assert CliRunner().invoke(command_line("--version"), ["--version"]).output == f"artpose {PROJECT['version']}\n"
