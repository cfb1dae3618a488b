"""The examples in the package's docstrings, each run in a new folder that holds a copy of examples/."""

import doctest
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Only modules with an example are imported, since importing `__main__` would run the command.
PROMPTS = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): prompts
    for file in sorted((ROOT / "judgekit").rglob("*.py"))
    if (prompts := re.findall(r"^ *>>> \S", file.read_text(encoding="utf-8"), re.MULTILINE))
}


@pytest.mark.parametrize("module", PROMPTS)
def test_the_examples_in_a_modules_docstrings_give_what_they_show(module, tmp_path, monkeypatch):
    found = [test for test in doctest.DocTestFinder().find(import_module(module)) if test.examples]
    assert sum(len(test.examples) for test in found) == len(PROMPTS[module]), "doctest misses an example"
    for test in found:
        shutil.copytree(ROOT / "examples", tmp_path / test.name / "examples")
        monkeypatch.chdir(tmp_path / test.name)
        report = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        if runner.run(test, out=report.append).failed:
            pytest.fail("".join(report), pytrace=False)
