"""Matching sets: as many pairs as SciPy finds among all of them, after a linear number of comparisons."""

import random

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from judgekit.stats import sets
from simulations.sets import SHAPES

WORDS = [
    "add",
    "remove",
    "not",
    "parser",
    "login",
    "form",
    "bug",
    "docs",
    "1",
    "2",
    "3",
    "a.py",
    "b.py",
    "c.md",
]


def test_the_matching_is_as_large_as_that_of_the_whole_graph():
    rng = random.Random(0)
    for _ in range(200):
        words = WORDS + [f"w{letter}x" for letter in "bcdfghjklmnpqrt"[: rng.randint(0, 15)]]
        left, right = (
            [" ".join(rng.sample(words, rng.randint(1, 6))) for _ in range(rng.randint(1, 50))] for _ in "lr"
        )
        close = np.array([[sets.similarity(a, b) >= 0.5 for b in right] for a in left])
        pairs = sets.match(left, right)
        assert len(pairs) == (maximum_bipartite_matching(csr_array(close)) >= 0).sum()
        assert all(close[pair] for pair in pairs)
        assert len({a for a, _ in pairs}) == len({b for _, b in pairs}) == len(pairs)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_set_takes_a_few_comparisons_an_element(shape, monkeypatch):
    compared, similarity = [], sets._similarity
    monkeypatch.setattr(sets, "_similarity", lambda a, b: compared.append(a) or similarity(a, b))
    sets.match(*([SHAPES[shape](at, side) for at in range(1000)] for side in (0, 1)))
    assert len(compared) < 10_000
