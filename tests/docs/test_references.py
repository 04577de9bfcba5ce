"""What ties the manual to the code. `make docs` checks the links between its pages."""

import re

from artpose.settings import Settings
from tests.rig.command import ROOT

PACKAGES = ("artpose", "benchmarks", "db", "orchestrator", "recipes", "tests", "tools", "worker")


def test_each_page_that_code_or_a_message_names_exists():
    files = [ROOT / "docker-compose.yml", ROOT / "Dockerfile"]
    for package in PACKAGES:
        files += [file for suffix in ("py", "toml", "html", "sql") for file in (ROOT / package).rglob(f"*.{suffix}")]
    pages = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.(?:md|sql)", file.read_text())}
    assert "docs/sql.md" in pages
    assert [page for page in pages if not (ROOT / page).is_file()] == []


def test_each_setting_is_listed():
    page = (ROOT / "docs" / "commands.md").read_text()
    assert [name for name in Settings.model_fields if f"`ARTPOSE_{name.upper()}`" not in page] == []
