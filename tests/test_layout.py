import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("tests", "benchmarks"),
        ("simulations", "benchmarks|tests"),
        ("judgekit", "benchmarks|tests|simulations"),
    ],
)
def test_imports_point_from_benchmarks_to_tests_to_simulations(folder, forbidden):
    # A search of the text also finds imports in the programs that tests write out.
    statement = re.compile(rf"""(^\s*|["'])(from ({forbidden})[\w.]* import|import ({forbidden})\b)""")
    found = [
        f"{file.relative_to(ROOT)}:{number}"
        for file in (ROOT / folder).rglob("*.py")
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
        if statement.search(line)
    ]
    assert found == []
