"""A whole frame in the compact form that a study builds from its committed files."""

import pandas as pd

from judgekit.frames import columns


def compact(frame, keep):
    """The drawn and labelled rows, and the others counted in `jk_count` by the columns to `keep`.

    It gives the same results as the whole frame if `keep` has the verdicts, the strata, the slices, the
    signals and the group.
    """
    whole = frame.filter(items=["jk_wave", "human"]).notna().any(axis=1)
    if "jk_skip" in frame.columns:
        whole |= columns.flags(frame, "jk_skip")
    keys = [name for name in dict.fromkeys([*keep, "jk_stratum"]) if name in frame.columns]
    rest = frame.loc[~whole, keys].assign(
        jk_count=frame["jk_count"].fillna(1) if "jk_count" in frame.columns else 1
    )
    counted = rest.groupby(keys, dropna=False, observed=True, as_index=False)[["jk_count"]].sum()
    return pd.concat([frame[whole].assign(jk_count=1), counted], ignore_index=True)
