import subprocess
import sys

import msgspec
import pytest

from judgekit.answers.generated import pieces
from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.judges import make_judge
from judgekit.judging.step import Verdict, judges, parse_step, with_judges
from tests.judging.making import step_for


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"promt": "x"}, 'Did you mean "prompt"'),
        ({"labels": "yes"}, "Expected `array`"),
        ({"labels": ["yes"]}, "two labels"),
        ({"labels": ["yes", "Yes"]}, "stands twice"),
        ({"positive": "yess"}, 'Did you mean "yes"'),
        ({"merge": {"maybe": "no"}}, "not among the labels"),
        ({"answer": "pairwise"}, "two fields"),
        ({"prompt": "Is {text} right?"}, "uses no field"),
        ({"prompt": "{{ codebook }} {{ text }}"}, "none is set"),
        ({"evidence": "txt"}, 'Did you mean "text"'),
        ({"cite": True}, "`cite` needs"),
        ({"model": "rules"}, "no `rules` judge"),
        ({"model": "python:judges.strict"}, "python:module:function"),
        ({"model": "column:text"}, "must not see"),
        ({"model": "column:gpt", "more": ["gpt"]}, "must not see"),
        ({"answer": "generated", "labels": ["good", "bad"], "positive": "good"}, "accept or reject"),
        ({"api_key": "made-up"}, "environment variable"),
        ({"settings": {"api_key": "made-up"}}, "environment variable"),
        ({"api_base": "http://ann:made-up@127.0.0.1/v1"}, "environment variable"),
        ({"settings": {"drop_params": True}}, "Remove it"),
        ({"price": [1]}, "two numbers"),
    ],
)
def test_a_faulty_declaration_is_refused_with_its_place_and_the_way_out(keys, said):
    with pytest.raises(InputError, match=r"\[steps\.check\]") as raised:
        step_for(**keys)
    assert said in str(raised.value)
    assert "made-up" not in str(raised.value)


def test_numeric_labels_are_read_as_text():
    step = step_for(answer="scale", labels=[1, 2.0, 2.5], positive=2, merge={"2.5": 2})
    assert (step.labels, step.positive, step.merge) == (["1", "2", "2.5"], "2", {"2.5": "2"})


def test_defaults_follow_from_the_prompt():
    pair = parse_step(
        "x", {"answer": "pairwise", "pair": ["a", "b"], "prompt": "{{q}} {{ a }} {{ b }} {{q}}"}
    )
    assert (pair.labels, pair.show) == (["a", "b", "tie"], ["q", "a", "b"])
    backed = step_for(prompt="{{ evidence }} {{ summary }}")
    assert (backed.evidence, backed.claim) == ("evidence", "summary")


def test_the_judges_are_each_model_or_one_panel_or_rules():
    assert judges(step_for(model=["a", "b"])) == ["a", "b"]
    assert judges(step_for(model=["a", "b"], panel=True)) == ["panel"]
    assert judges(step_for(keyless="m:f")) == ["rules"]
    assert judges(with_judges(step_for(keyless="m:f"), ["a"], None)) == ["a"]
    assert judges(step_for()) == []


def test_a_piece_keeps_its_id_only_while_its_text_stays():
    item = Item("i", "g", {"log": "x"}, {"agent": "a"})
    one, two = pieces(item, [{"fact": "one"}, {"fact": "two"}, {"fact": "one"}])
    assert one == Item(one.id, "g", {"log": "x", "fact": "one"}, {"agent": "a"})
    assert [each.id for each in pieces(item, [{"fact": "two"}])] == [two.id]


def test_every_kind_of_verdict_can_be_stored_and_read_back():
    for answer in ("yes", ["a"], [{"fact": "a"}], None):
        assert msgspec.json.decode(msgspec.json.encode(Verdict(answer)), type=Verdict) == Verdict(answer)


def printed(root, *, version=1, book="Be strict.", **keys):
    step = step_for(**{"model": "openai/a", "prompt": "{{ evidence }} {{ text }}"} | keys)
    return make_judge(step, judges(step)[0], book, root).fingerprint(version)


def test_whatever_can_change_an_answer_changes_the_fingerprint(tmp_path):
    with_book = {"prompt": "{{ codebook }} {{ text }}", "codebook": "book.md"}
    changes = [
        {},
        {"prompt": "{{ evidence }} {{ text }}?"},
        {"model": "openai/b"},
        {"api_base": "http://127.0.0.1:1/v1"},
        {"labels": ["no", "yes"]},
        {"answer": "scale"},
        {"settings": {"temperature": 1}},
        {"window": 4000},
        {"cite": True},
        {"evidence": "text"},
        {"version": 2},
        {"model": ["openai/a", "openai/b"], "panel": True},
        with_book,
        with_book | {"book": "Be kind."},
    ]
    assert len({printed(tmp_path, **change) for change in changes}) == len(changes)


def test_what_only_people_or_the_gate_see_leaves_the_fingerprint(tmp_path):
    changes = [
        {},
        {"book": "Be kind."},
        {"question": "Well?", "meanings": {"yes": "good"}, "show": ["text"]},
        {"price": [1, 2]},
        {"positive": "no", "exclude": ["yes"], "by": ["topic"]},
        {"model": ["openai/a", "openai/b"]},
    ]
    assert len({printed(tmp_path / str(at), **change) for at, change in enumerate(changes)}) == 1


def test_a_function_is_fingerprinted_by_its_source_and_its_helpers_without_running(tmp_path):
    def now(**keys):
        return printed(tmp_path, model="python:strict:judge", **keys)

    (tmp_path / "strict.py").write_bytes(b"from words import BAD\nraise SystemExit\n")
    (tmp_path / "words.py").write_bytes(b"BAD = 'x'\n")
    first = now()
    (tmp_path / "unrelated.py").write_bytes(b"pass\n")
    (tmp_path / "words.py").write_bytes(b"BAD = 'x'\r\n")
    assert now() == first != now(prompt="{{ text }}!")
    (tmp_path / "words.py").write_bytes(b"BAD = 'y'\n")
    assert now() != first


def test_the_gates_imports_stay_light():
    code = "import sys, judgekit.judging.judges, judgekit.judging.runner; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True)
    assert not {"litellm", "pandas", "numpy", "kingfisher_sdk", "rich"} & set(loaded.stdout.split())
