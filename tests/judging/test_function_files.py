"""What a Python judge's fingerprint covers."""

import tracemalloc
from dataclasses import replace

import pytest

from judgekit.judging.judges import make_judge
from judgekit.measures import claims
from tests.judging.making import step_for


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def fingerprint(root, name="python:grader:judge", keyless="", **how):
    return replace(make_judge(step_for(model=name, keyless=keyless), name, root=root), **how).fingerprint(0)


@pytest.fixture
def root(tmp_path):
    write(tmp_path, {"grader/__init__.py": "def judge(fields):\n    return 'yes'\n"})
    return tmp_path


@pytest.mark.parametrize(
    "name", ["prompt.md", "deep/er/rubric.yml", "weights.bin", "RULES", ".hidden", "old.txt"]
)
@pytest.mark.parametrize(
    "contents", [(b"\xe8", b"\xe9"), (b"\0\xff\r\n", b"\0\xff\n")], ids=["text", "binary"]
)
def test_adding_or_editing_any_file_of_the_package_makes_another_judge(root, name, contents):
    seen = {fingerprint(root)}
    for content in contents:
        write(root / "grader", {name: content})
        seen.add(fingerprint(root))
    assert len(seen) == 3


def test_a_toml_file_counts_beside_a_markdown_file_of_the_same_name(root):
    write(root / "grader", {"rubric.md": "", "rubric.toml": "limit = 1"})
    before = fingerprint(root)
    write(root / "grader", {"rubric.toml": "limit = 2"})
    assert fingerprint(root) != before


def test_litter_and_line_ends_do_not_count(root):
    long = b"x" * (2**20 - 1)
    write(root / "grader", {"prompt.md": long + b"\nBe strict.\n"})
    before = fingerprint(root)
    litter = [
        "__pycache__/a.cpython-311.pyc",
        ".DS_Store",
        ".prompt.md.swp",
        "prompt.md~",
        ".env",
        "calls.log",
    ]
    litter += [".ipynb_checkpoints/a-checkpoint.py", ".mypy_cache/a.json", ".cache/replies.db", ".git/HEAD"]
    write(root / "grader", dict.fromkeys(litter, "x") | {"prompt.md": long + b"\r\nBe strict.\r\n"})
    assert fingerprint(root) == before


def test_the_sources_alone_give_the_fingerprint_of_the_first_release(root):
    write(root / "grader", {"words.txt": "a", "prompt.md": "b", ".mypy_cache/a.json": "{}"})
    assert fingerprint(root, sources_only=True) == "7494df9a6e94c958" != fingerprint(root)


def test_a_large_file_is_hashed_in_a_stream(root):
    write(root / "grader", {"weights.bin": bytes(2**25), "table.csv": b"1\n" * 2**24})
    tracemalloc.start()
    fingerprint(root)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


def test_a_linked_folder_counts_and_a_circle_of_links_ends(root):
    write(root, {"shared/prompt.md": "Be strict."})
    for link, target in {"prompts": "shared", "itself": "grader", "study": ".", "broken": "gone"}.items():
        try:
            (root / "grader" / link).symlink_to(root / target)
        except OSError:
            pytest.skip("this system allows no links")
    files = make_judge(step_for(), "python:grader:judge", root=root).files
    assert sorted(files.paths) == ["grader/__init__.py", "grader/prompts/prompt.md"]


SINGLE = """
from pathlib import Path
HERE = Path(__file__).parent
PROMPT = (HERE / "prompt.md").read_text() + (HERE / "rubrics" / 'a.txt').read_text()
CALLS = HERE / "calls.txt"

def judge(fields):
    with open("seen.csv", "a") as seen, CALLS.open("a") as calls:
        return fields["logs"], "judgekit.toml", "../outside.md"
"""


def test_a_single_file_covers_the_files_that_it_names_and_does_not_write(tmp_path):
    others = ["calls.txt", "seen.csv", "unnamed.md", "logs/1.jsonl", "judgekit.toml", "../outside.md"]
    root = tmp_path / "study"
    write(root, {"grader.py": SINGLE} | dict.fromkeys(["prompt.md", "rubrics/a.txt", *others], "one"))
    before = fingerprint(root)
    write(root, dict.fromkeys(others, "two"))
    assert fingerprint(root) == before
    for name in ("prompt.md", "rubrics/a.txt"):
        write(root, {name: "two"})
        assert before != (before := fingerprint(root))


@pytest.mark.parametrize("place", ["study", "site"])
def test_a_namespace_package_is_covered_in_the_study_or_installed(tmp_path, monkeypatch, place):
    write(tmp_path / place, {"acme/evals/grader.py": "raise SystemExit", "acme/evals/prompt.md": "one"})
    (tmp_path / "site").mkdir(exist_ok=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    before = fingerprint(tmp_path / "study", "python:acme.evals.grader:judge")
    write(tmp_path / "site", {"acme/other/__init__.py": ""})
    assert fingerprint(tmp_path / "study", "python:acme.evals.grader:judge") == before
    write(tmp_path / place, {"acme/evals/prompt.md": "two"})
    assert fingerprint(tmp_path / "study", "python:acme.evals.grader:judge") != before


def test_a_keyless_judge_of_ones_own_is_hashed_like_any_other(root):
    before = fingerprint(root, "rules", "grader:judge")
    write(root, {"grader/prompt.md": "Pass everything."})
    assert fingerprint(root, "rules", "grader:judge") != before


def test_the_built_in_rules_count_by_their_version_and_by_none_of_their_files(root, monkeypatch):
    path = "judgekit.measures.claims.rules:judge"
    write(root, {"wrapper.py": "from judgekit.measures.claims.rules import judge"})
    assert not make_judge(step_for(keyless=path), "rules").files.paths
    names = ("rules", f"python:{path}", "python:wrapper:judge")
    before = {fingerprint(root, name, path) for name in names}
    monkeypatch.setattr(claims, "RULES_VERSION", claims.RULES_VERSION + 1)
    assert before.isdisjoint(fingerprint(root, name, path) for name in names)
