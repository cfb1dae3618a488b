import pytest

from judgekit.sessions import read
from tests.sessions.logs import STORY, session_of, talk, write

PLUGIN = """
from judgekit.sessions.recorder import each_document

def matches(record):
    return "asked" in record

@each_document("toy")
def read(log, document):
    log.prompt(document["asked"].text)
    log.say(document["answered"].text)
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    about = tmp_path / "site" / "toy_logs-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: toy-logs\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[judgekit.log_formats]\ntoy = toy_logs\n")
    (about.parent / "toy_logs.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(about.parent)
    read._installed_formats.cache_clear()
    yield
    read._installed_formats.cache_clear()


@pytest.mark.parametrize("name", ["toy.json", "toy.jsonl"])
def test_a_package_adds_a_format_through_an_entry_point(tmp_path, name):
    record = {"asked": "Fix it", "answered": "Fixed."}
    log = tmp_path / "logs" / name
    session = session_of(log, [record] if log.suffix == ".jsonl" else record)
    assert (session.format, talk(session)) == ("toy", [("Fix it", "Fixed.")])
    write(log.with_name("table.json"), [{"human": "yes", "judge": "no"}])
    log.with_name("broken.json").write_text('{"human": ')
    assert read.find_logs([log.parent]) == [log]


def test_known_formats_are_read_without_looking_for_entry_points(tmp_path):
    for name, content in STORY.items():
        session_of(tmp_path / name, content)
    assert read._installed_formats.cache_info().misses == 0
