import re
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("the cases need sparse files and a cap on memory", allow_module_level=True)

from tests.cli import past_limits
from tests.study.helpers import Project

# These take seconds to write, so only the benchmark tries them.
SLOW = ("table: cells, packed", "table: xlsx unpacked", "log: Inspect unpacked", "table: Parquet unpacked")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return past_limits.study(tmp_path_factory.mktemp("limits") / "study")


@pytest.mark.parametrize("case", [case for case in past_limits.CASES if case not in SLOW])
def test_input_past_a_limit_is_refused_by_name_and_changes_no_label(original, tmp_path, case):
    args = past_limits.prepare(case, original, tmp_path / "study")
    labels = tmp_path / "study/annotation/quality/labels/ann.jsonl"
    before = labels.stat()
    status, message = Project(tmp_path / "study").run(*args)
    assert status == 2
    assert re.search("limit|too deeply|over [0-9,]+ strata", message)
    assert past_limits.CASES[case][0] in message
    assert (labels.stat().st_size, labels.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)


@pytest.mark.parametrize("case", ["table: Parquet unpacked", "settings: deep key"])
def test_a_small_file_that_would_fill_the_memory_is_refused_under_a_cap(original, tmp_path, case):
    folder = tmp_path / "study"
    status, message, _, megabytes = past_limits.attempt(past_limits.prepare(case, original, folder), folder)
    assert (status, "limit" in message) == (2, True)
    assert megabytes < 500
