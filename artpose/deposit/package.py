"""Write a deposit's files. All that is published passes through here, and is made public on the way."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa

from artpose.deposit.csv_files import map_text, write_table
from artpose.deposit.figure_table import FigureTable
from artpose.deposit.methods import NEEDED_TABLES, methods_text
from artpose.deposit.privacy import GroupNames, public_cell, public_model, public_text
from artpose.deposit.recomputation import RECORD_FILE
from artpose.deposit.resources import Resource
from artpose.plots.chart import MEDIA_TYPES, Chart

_GROUP_NAME_FIELDS = ("group_name", "other_name")
# A chart's numbers are in the tables, where each field is described.
_CHART_FORMATS = ("svg", "png")
_MEDIA_TYPES = {**MEDIA_TYPES, "json": "application/json", "md": "text/markdown"}

_README = """\
# {title}

Made with artpose {artpose}. `methods.md` says how, and `analysis.json` has the versions and parameters.
`datapackage.json` describes every file and field, as a Frictionless Data Package.

No picture is included. `data/artworks.csv` names each by its SHA-256, with what the catalogue says of its credit.

| File | Holds |
|---|---|
{files}
| `charts/` | Charts of those tables, as SVG and PNG |

The tables are CSV in UTF-8, where an empty cell is missing. Text that a spreadsheet would run as a formula has an
apostrophe before it. "…" stands for a local path, a private address or an address's parameters, which are left out.
Vitruvian units and normalised pixels are defined in `methods.md`.

## Computing it again

{recomputing}
"""
_CAN_RECOMPUTE = """\
With artpose {artpose}, in this folder:

```python
from artpose.deposit import compare, recompute

analysis = recompute(".")  # from data/figures.csv and analysis.json
print(compare("."))  # how many values of each table come out otherwise
```

Other versions of artpose, NumPy or SciPy, or another processor, may round otherwise, and so move figures that lie
between two clusters."""
_CANNOT_RECOMPUTE = """\
**This analysis cannot be computed again from this deposit.** It was made before artpose kept all that an analysis
reads. Its results are complete, and `data/figures.csv` has the poses and groups that it used, but no scores or
segments. The pictures' sizes and credits are those of the day of export, and are missing for pictures that had
changed by then."""


class Package:
    """A deposit that is being written into an empty folder."""

    def __init__(self, folder: Path) -> None:
        self.group_names = GroupNames()
        self._folder = folder
        self._resources: list[dict[str, Any]] = []
        self._tables_for_methods: dict[str, pa.Table] = {}
        for name in ("data", "charts"):
            (folder / name).mkdir()

    def add_figures(self, figures: FigureTable) -> None:
        """Write the figures, which must have been laid out with `group_names`."""
        self._write_table(figures.resource, figures.table)

    def add_table(self, resource: Resource, table: pa.Table) -> None:
        """Write a table, sorted by its key."""
        columns = {}
        for field in resource.fields:
            column = table[field.name]
            if field.type == "string":
                column = map_text(column, self.group_names if field.name in _GROUP_NAME_FIELDS else public_cell)
            columns[field.name] = column
        table = pa.table(columns).sort_by([(name, "ascending") for name in resource.key])
        self._write_table(resource, table)
        if resource.name in NEEDED_TABLES:
            self._tables_for_methods[resource.name] = table

    def _write_table(self, resource: Resource, table: pa.Table) -> None:
        write_table(table, self._folder / resource.path)
        # Without a dialect, validators guess one.
        dialect = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False}
        tabular: dict[str, Any] = {"profile": "tabular-data-resource", "encoding": "utf-8", "dialect": dialect}
        self._describe(resource.name, resource.path, resource.description, **tabular, schema=resource.schema())

    def add_chart(self, chart: Chart) -> bool:
        """Write a chart, unless it shows text that is not public. Return whether it was written."""
        if any(public_text(text) != text for text in _texts(chart)):
            return False
        for file_format in _CHART_FORMATS:
            path = f"charts/{chart.name}.{file_format}"
            (self._folder / path).write_bytes(chart.encode(file_format))
            self._describe(f"{chart.name}.{file_format}", path, chart.caption or chart.title, title=chart.title)
        return True

    def finish(self, record: Mapping[str, Any]) -> None:
        """Write the record of the analysis, its methods and a README, and last the description of all the files."""
        record = _public_record(record)
        title = f"Poses and proportions of {record['totals']['figures']:,} figures (analysis {record['analysis_id']})"
        files = [f"| `{each['path']}` | {each['description']} |" for each in self._resources if "schema" in each]
        recomputing = _CAN_RECOMPUTE.format_map(record) if record["can_be_recomputed"] else _CANNOT_RECOMPUTE
        readme = _README.format(title=title, artpose=record["artpose"], files="\n".join(files), recomputing=recomputing)
        tables = {name: table.to_pandas() for name, table in self._tables_for_methods.items()}
        self._add_text(RECORD_FILE, _json(record), "The analysis's versions, models and parameters.")
        self._add_text("methods.md", methods_text(record, tables), "The methods, with references.")
        self._add_text("README.md", readme, "What the files hold, and how to compute the results again.")
        descriptor = {
            "profile": "data-package",
            "name": f"artpose-analysis-{record['analysis_id']}",
            "title": title,
            "description": "How the human body is drawn in a set of artworks: an analysis by artpose, with its data.",
            "created": record["created"],
            "resources": self._resources,
        }
        (self._folder / "datapackage.json").write_text(_json(descriptor), encoding="utf-8")

    def _add_text(self, path: str, text: str, description: str) -> None:
        (self._folder / path).write_text(text, encoding="utf-8")
        # Authors are meant to adapt the prose, so it has no hash.
        self._describe(path.lower(), path, description, is_final=not path.endswith(".md"), encoding="utf-8")

    def _describe(self, name: str, path: str, description: str, *, is_final: bool = True, **more: object) -> None:
        file_format = path.rpartition(".")[2]
        entry: dict[str, Any] = {"name": name, "path": path, "description": description, "format": file_format}
        entry["mediatype"] = _MEDIA_TYPES[file_format]
        if is_final:
            with (self._folder / path).open("rb") as file:
                entry["hash"] = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
                entry["bytes"] = file.tell()
        self._resources.append(entry | more)


def _texts(chart: Chart) -> Iterator[str]:
    """Yield a chart's words as they are drawn, which may be cut short, and as its numbers have them."""
    yield from (chart.title, chart.caption)
    yield from ElementTree.fromstring(chart.encode("svg")).itertext()
    yield from {cell for row in (chart.header, *chart.rows) for cell in row if isinstance(cell, str)}


def _public_record(record: Mapping[str, Any]) -> dict[str, Any]:
    parameters = dict(record["parameters"])
    for name in ("by", "where"):
        parameters[name] = [public_text(text) for text in parameters[name]]
    return {
        **record,
        "parameters": parameters,
        "grouped_by": [public_text(column) for column in record["grouped_by"]],
        "models": [{**model, "name": public_model(model["name"])} for model in record["models"]],
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
