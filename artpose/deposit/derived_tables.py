"""Work out the tables that the database derives from `proportions`, so that a deposit's can be checked without one."""

import numpy as np
import pandas as pd

from artpose.skeleton import SEGMENTS

_OTHER_KEY = {"grouped_by": "other_grouped_by", "group_name": "other_name", "drapery": "other_drapery"}


def contours(proportions: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `contours`, in which twins share their measures and children are left out."""
    adults = proportions[proportions["age"] != "child"].set_index(["grouped_by", "group_name", "drapery"])

    def estimates(segment: str, side: str) -> pd.DataFrame:
        kind = segment.removeprefix("right_").removeprefix("left_")
        names = {"value": side, "low": f"{side}_low", "high": f"{side}_high"}
        return adults[adults["measure"] == f"{kind}_{side}"].rename(columns=names)

    by_segment = []
    for segment in SEGMENTS:
        widths = estimates(segment, "width").filter(like="width")
        by_segment.append(estimates(segment, "length").join(widths).assign(segment=segment))
    return pd.concat(by_segment).reset_index().drop(columns="note")


def differences(proportions: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `proportion_differences` that have the keys in `pairs`."""
    own = pairs.merge(proportions, "left")
    other = pairs.merge(proportions.rename(columns=_OTHER_KEY), "left")
    difference = own["value"] - other["value"]
    ratio = own["value"] / other["value"]
    factor = np.exp(np.hypot(np.log(own["high"] / own["value"]), np.log(other["high"] / other["value"])))
    return pairs.assign(
        difference=difference,
        low=difference - np.hypot(own["value"] - own["low"], other["high"] - other["value"]),
        high=difference + np.hypot(own["high"] - own["value"], other["value"] - other["low"]),
        ratio=ratio,
        ratio_low=ratio / factor,
        ratio_high=ratio * factor,
    )
