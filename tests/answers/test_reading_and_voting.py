"""How each kind of answer is declared, read and voted on."""

import jsonschema
import pytest

from judgekit.answers import Choice, Generated, OrdinalScale, Pairwise, Sets
from judgekit.answers.base import UnreadableAnswerError
from judgekit.items import Item

CHOICE = Choice(["pass", "fail", "not_checkable"], "pass")
MERGED = Choice(["yes", "no", "false"], "yes", merge={"false": "no"})
SCALE = OrdinalScale(["1", "2", "3", "4", "5"])
PAIR = Pairwise(pair=["left", "right"]).with_defaults()
FACTS = Generated(piece={"fact": "one fact", "weight": ["1", "2"]}).with_defaults()


@pytest.mark.parametrize(
    ("answer_type", "value", "answer"),
    [
        (CHOICE, "Pass.", "pass"),
        (CHOICE, " FAIL ", "fail"),
        (CHOICE, "Not checkable", "not_checkable"),
        (Choice(["0", "1"]), True, "1"),
        (Choice(["true", "false"]), False, "false"),
        (Choice(["A+", "A", "A-"]), "a-", "A-"),
        (Choice(["a b", "a-b"]), "a-b", "a-b"),
        (MERGED, "false", "false"),
        (SCALE, 4.0, "4"),
        (OrdinalScale(["-1", "0", "1"]), -1, "-1"),
        (PAIR, "Tie", "tie"),
        (Sets(), ("a", " a", 2, ""), ["a", "2"]),
        (Sets(), {"b", "a"}, ["a", "b"]),
        (FACTS, [{"fact": " f ", "weight": 2, "more": 1}], [{"fact": "f", "weight": "2"}]),
    ],
)
def test_an_answer_is_read_however_it_is_spelled_and_then_fits_the_schema(answer_type, value, answer):
    assert answer_type.read(value) == answer
    jsonschema.validate(answer, answer_type.schema())


@pytest.mark.parametrize(
    ("answer_type", "value", "said"),
    [
        (CHOICE, "not pass", "must be one of pass, fail, not_checkable, not 'not pass'"),
        (CHOICE, "pass?", "must be one of"),
        (CHOICE, ["pass"], "must be one of"),
        (SCALE, 4.5, "must be one of"),
        (SCALE, float("nan"), "must be one of"),
        (Sets(), "a", "must be a list"),
        (Sets(), [["a"]], "must be a string"),
        (FACTS, [{"fact": "f"}], "with the keys fact, weight"),
        (FACTS, [{"fact": "f", "weight": 3}], "weight must be one of 1, 2"),
    ],
)
def test_anything_else_is_refused_with_its_fault(answer_type, value, said):
    with pytest.raises(UnreadableAnswerError, match=said):
        answer_type.read(value)


def test_free_text_is_masked_in_answers_and_in_errors():
    assert Sets().read(["key"], str.upper) == ["KEY"]
    assert FACTS.read([{"fact": "key", "weight": 1}], str.upper) == [{"fact": "KEY", "weight": "1"}]
    with pytest.raises(UnreadableAnswerError, match="'KEY'"):
        CHOICE.read("key", str.upper)


@pytest.mark.parametrize(
    ("answer_type", "answers", "members", "answer"),
    [
        (CHOICE, ["pass", "fail", "fail"], 3, "fail"),
        (CHOICE, ["pass", "fail"], 3, None),
        (CHOICE, ["pass", "pass", "fail"], 4, None),
        (MERGED, ["yes", "false", "no", "no", "yes"], 5, "no"),
        (SCALE, ["1", "5", "4"], 3, "4"),
        (SCALE, ["2", "5"], 2, "3"),
        (Sets(), [["a", "b"], ["b", "c"]], 3, ["b"]),
        (Sets(), [["a"], ["b"]], 2, []),
    ],
)
def test_a_vote_needs_over_half_of_all_members_or_takes_the_median(answer_type, answers, members, answer):
    assert answer_type.vote(answers, members) == answer


def test_the_losing_side_is_the_field_that_was_not_chosen():
    numbered = Pairwise(["1", "2", "0"], pair=["left", "right"])
    assert [numbered.losing_side(each) for each in "120"] == [("right", "2"), ("left", "1"), ("right", "2")]
    assert CHOICE.losing_side("pass") is None


def test_defaults_make_a_declaration_whole():
    generated = Generated().with_defaults()
    assert (generated.labels, generated.positive) == (["accept", "reject"], "accept")
    assert PAIR.labels == ["left", "right", "tie"]
    assert not [problem for each in (generated, PAIR, Sets(), CHOICE, SCALE) for problem in each.problems()]


def test_people_label_each_distinct_piece_of_generated_text_and_otherwise_the_item():
    item = Item("i", "g", {"log": "x"})
    units = FACTS.units(item, [{"fact": "one"}, {"fact": "two"}, {"fact": "one"}])
    assert [(piece.fields["fact"], verdict) for piece, verdict in units] == [
        ("one", "accept"),
        ("two", "accept"),
    ]
    assert not FACTS.units(item, None)
    assert CHOICE.units(item, "fail") == [(item, "fail")]
