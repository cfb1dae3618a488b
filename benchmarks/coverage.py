"""Coverage of the 95% intervals, and false admissions, on simulated and resampled pools whose truth is known.

python -m benchmarks.coverage [SECTION ...] [--runs N] [--each]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from judgekit.frames.reading import read
from simulations.coverage import RATES, SECTIONS, Case, admitted, simulate, with_kappa

DATA = Path(__file__).parents[2] / "shared" / "data" / "labels"


def real(n: int, runs: int) -> Iterator[Case]:
    """Real labels and verdicts, resampled: up to three judges of each set."""
    for name in (
        "devai",
        "realmistake",
        "wice",
        "llmbar",
        "pandalm",
        "politeness",
        "llm_rubric_real",
        "llm_rubric_synth",
    ):
        coded = read(
            DATA / f"{name}.csv",
            {"human": "human", "criterion": "none", "scale": "ordinal" if "rubric" in name else None},
        ).sample
        scale, label = coded.answer.scale, coded.raters["human"]
        for judge in list(coded.verdicts)[:: max(len(coded.verdicts) // 3, 1)]:
            both = (label >= 0) & (coded.verdicts[judge] >= 0)
            shares = np.zeros((len(scale.values),) * 2)
            np.add.at(shares, (coded.verdicts[judge][both], label[both]), 1 / both.sum())
            yield f"{name} {judge}", simulate(shares[None], scale, n, runs)


def at_the_limits() -> None:
    """Judges exactly at a limit. The best of 48 has at most 48 times one's chance, whatever they share."""
    pools = {f"κ 0.60, rate {rate}": with_kappa(rate, 0.6) for rate in RATES}
    pools |= {
        f"bias +0.10, rate {rate}": with_kappa(rate, kappa, 0.1)
        for rate, kappa in ((0.3, 0.75), (0.5, 0.75), (0.7, 0.7))
    }
    sizes = (50, 100, 200, 400, 800)
    print("admitted, %: one judge / best of 48, at", sizes, "labels")
    for name, shares in pools.items():
        print(
            f"  {name:22}",
            *(
                f"{admitted(shares, n, 1) * 100:5.1f} /{48 * admitted(shares, n, 48) * 100:4.1f}"
                for n in sizes
            ),
        )


def main() -> None:
    sections = SECTIONS | {"real": real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=[*sections, "limits"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--each", action="store_true", help="print every pool")
    options = parser.parse_args()
    for name in options.sections:
        if name == "limits":
            at_the_limits()
            continue
        for n in (50, 200):
            cases = dict(sections[name](n, options.runs))
            found = 100 * np.array(list(cases.values()))
            figures = (
                f"{what} {x.mean():.1f} (worst {x.min():.1f})"
                for what, x in zip(("κ", "bias", "rate"), found.T, strict=True)
            )
            print(f"{name}, {len(cases)} pools, {n} labels:", ", ".join(figures), flush=True)
            for case, row in zip(cases, found, strict=True) if options.each else ():
                print(f"    {case}: {row.round(1)}")


if __name__ == "__main__":
    main()
