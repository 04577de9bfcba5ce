"""How the years read from a catalogue's words compare with the Met's own begin and end years.

python benchmarks/dates.py MetObjects.csv
"""

import csv
import sys
from pathlib import Path

import numpy as np

from artpose.catalogue.dates import parse_date

with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
    rows = [row for row in csv.DictReader(file) if row["Object Date"].strip()]
ours = np.array([parse_date(row["Object Date"]) or [np.nan] * 3 for row in rows])
theirs = np.array([[int(row["Object Begin Date"]), int(row["Object End Date"])] for row in rows])
inside = (theirs[:, 0] <= ours[:, 0]) & (ours[:, 0] <= theirs[:, 1])
print(
    f"{len(rows)} dates; {np.isfinite(ours[:, 0]).sum()} read; the year is inside the Met's range for {inside.sum()}."
)
for years in (0, 5, 10):
    print(f"Both ends within {years} years of the Met's: {(np.abs(ours[:, 1:] - theirs) <= years).all(1).mean():.1%}")
for place in np.flatnonzero(~inside)[:20]:
    print(f"  {rows[place]['Object Date']}: {ours[place, 0]:.0f}, and the Met has {theirs[place]}")
