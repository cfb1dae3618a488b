"""The other shapes that each tool writes: several systems and criteria, repeats, and people's ratings."""

import json

import pandas as pd
import pytest

import judgekit
from simulations import exports
from simulations.exports import assertion, assessment, promptfoo_file, promptfoo_result

ROWS = exports.rows(4)


@pytest.fixture
def read(tmp_path):
    """Save an export, or the text of a CSV, and give its table with "" for an empty cell."""

    def saved_and_read(export, name="export.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        if isinstance(export, str):
            (tmp_path / name).write_text(export, encoding="utf-8")
        else:
            exports.save(export, tmp_path / name)
        return judgekit.read(tmp_path / name).astype(object).fillna("")

    return saved_and_read


def answers(frame):
    """The columns of verdicts and labels."""
    names = [name for name in frame if name.startswith(("judge", "human", "rating"))]
    return {name: frame[name].tolist() for name in names if not name.endswith(("_score", "_reason"))}


def one_test(*parts):
    return promptfoo_file([promptfoo_result(0, ROWS[0], list(parts))])


def test_promptfoos_repeats_are_items_that_share_a_group_across_systems(read):
    runs = [(at, ROWS[at // 2], prompt) for at in range(4) for prompt in (1, 0)]
    results = [promptfoo_result(at, row, [assertion(prompt)], prompt) for at, row, prompt in reversed(runs)]
    frame = read(promptfoo_file(results))
    assert frame["item_id"].tolist() == ["q0#1", "q0#1", "q0#2", "q0#2", "q1#1", "q1#1", "q1#2", "q1#2"]
    assert frame["group"].tolist() == ["q0#1"] * 4 + ["q1#1"] * 4
    assert frame[["system", "judge"]].to_numpy().tolist() == [["[echo] A", "fail"], ["[echo] B", "pass"]] * 4


def test_different_tests_of_one_description_are_not_clustered(read):
    frame = read(exports.promptfoo([row._replace(id="sums") for row in ROWS]))
    assert frame["item_id"].is_unique
    assert "group" not in frame


def test_a_set_of_assertions_is_one_criterion_and_fails_with_its_grader(read):
    def named_set(*members):
        marks = {"assertionSet": {"type": "assert-set", "metric": "style", "threshold": 0.5}}
        return [{"pass": True, "score": 0.5, "componentResults": members, "metadata": marks}, *members]

    sound = named_set(assertion(False, None), assertion(True, "tone"))
    assert answers(read(one_test(*sound))) == {"judge_style": ["pass"], "judge_tone": ["pass"]}
    broken = named_set(assertion(None, None), assertion(True, "tone"))
    assert answers(read(one_test(*broken))) == {"judge_style": [""], "judge_tone": ["pass"]}


def test_a_check_in_code_does_not_fail_the_judges_verdict(read):
    frame = read(one_test(assertion(True, None), assertion(False, None, "contains")))
    assert answers(frame) == {"judge": ["pass"]}


def test_an_unflagged_error_of_a_grader_and_a_failed_provider_give_no_verdict(read):
    run = one_test(assertion(False, kind="factuality", reason="API call error: timeout"))
    run["results"]["results"].append(
        promptfoo_result(1, ROWS[1], []) | {"gradingResult": None, "response": None}
    )
    assert answers(read(run)) == {"judge": ["", ""]}


def test_an_assertion_of_no_weight_gives_its_score_since_it_always_passes(read):
    part = assertion(True, score=0)
    part["assertion"]["weight"] = 0
    assert answers(read(one_test(part))) == {"judge": ["0"]}


def test_a_rating_in_promptfoos_viewer_is_a_label_and_leaves_the_verdict(read):
    frame = read(one_test(assertion(True), assertion(False, None, "human")))
    assert answers(frame) == {"judge": ["pass"], "human": ["fail"]}
    assert "verdict in view" in frame.attrs["notes"][-1]


def test_a_variable_never_passes_for_a_verdict_or_a_system(read):
    run = one_test(assertion(True))
    run["results"]["results"][0]["testCase"]["vars"] |= {"judge_hint": "x", "system": "Be brief."}
    frame = read(run)
    assert answers(frame) == {"judge": ["pass"]}
    assert "system" not in frame


def test_promptfoos_csv_has_each_metric_of_each_system(read):
    block = "Status,Score,Named Scores,Metric: a,Metric: b,Grader Reason,Comment"
    frame = read(
        f"q,[p] A,{block},[p] B,{block}\n"
        "x,out,FAIL,0.50,,1.00,0.00,Rude,,out,FAIL,0.50,,0.00,1.00,API error: 429,\n"
        "y,out,PASS,1.00,,1.00,1.00,All assertions passed,,oops,ERROR,0.00,,,,,\n",
        "results.csv",
    )
    assert frame["item_id"].tolist() == ["0", "0", "1", "1"]
    assert answers(frame) == {"judge_a": ["pass", "", "pass", ""], "judge_b": ["fail", "pass", "pass", ""]}


def test_promptfoos_earlier_csv_has_the_status_in_the_output(read):
    frame = read("q,[p] A\nx,[PASS] (1.00) Yes\ny,[FAIL] (0.00) No\nz,[ERROR] (0.00) Timeout\n", "old.csv")
    assert answers(frame) == {"judge": ["pass", "fail", ""]}
    assert frame["output"][0] == "Yes"


def test_deepeval_has_conversations_and_several_metrics(read):
    metrics = [{"name": "Tone [Conversational GEval]", "success": False, "score": 0.1}]
    metrics += [{"name": "Answer Relevancy", "success": True, "score": 1}]
    talk = {"name": "c", "turns": [{"role": "user", "content": "Hi"}], "metricsData": metrics}
    frame = read({"testRunData": {"testCases": [], "conversationalTestCases": [talk]}})
    assert answers(frame) == {"judge_Tone": ["fail"], "judge_Answer Relevancy": ["pass"]}
    assert frame["output"][0] == "user: Hi"


def test_inspects_epochs_are_items_that_share_a_group(read):
    log = exports.inspect(ROWS[:2])
    log["samples"] += [sample | {"epoch": 2, "scores": None, "error": {}} for sample in log["samples"]]
    frame = read(log, "log.eval")
    assert frame["item_id"].tolist() == ["q0_epoch_1", "q0_epoch_2", "q1_epoch_1", "q1_epoch_2"]
    assert frame["group"].tolist() == ["q0", "q0", "q1", "q1"]
    assert answers(frame) == {"judge": ["fail", "", "pass", ""]}


def test_inspects_scores_may_be_edited_unread_or_objects(read):
    log = exports.inspect(ROWS[:2])
    edited, unread = (sample["scores"]["correct"] for sample in log["samples"])
    edited |= {"value": "C", "history": [{"value": "I"}, {"value": "C", "provenance": {"author": "ann"}}]}
    unread |= {"value": "I", "explanation": "Grade not found in model output: hm"}
    assert answers(read(log)) == {"judge": ["fail", ""], "human": ["pass", ""]}
    for sample in log["samples"]:
        sample["scores"] = {"rubric": {"value": {"tone": 4, "facts": "P"}}}
    assert answers(read(log)) == {"judge_tone": ["4", "4"], "judge_facts": ["partial", "partial"]}


def test_pydantic_evals_pairs_a_score_with_its_assertion_and_keeps_failed_tasks(read):
    report = exports.pydantic_evals(ROWS[1:2])
    case = report["cases"][0]
    result = case["assertions"].pop("correct") | {"source": {"name": "LLMJudge", "arguments": ["Be right."]}}
    case |= {"assertions": {"LLMJudge_pass": result}, "scores": {"LLMJudge_score": result | {"value": 0.8}}}
    report["failures"] = [{"name": "q9", "inputs": "?", "error_message": "Boom"}]
    frame = read(report)
    assert answers(frame) == {"judge": ["pass", ""]}
    assert frame["judge_score"][0] == 0.8
    assert frame.attrs["export"]["judges"]["judge"]["rubric"] == "Be right."


def test_ragas_has_a_criterion_for_each_metric_and_keeps_added_labels(read, tmp_path):
    frame = read(
        "question,contexts,answer,bleu_score,faithfulness,human_faithfulness\nq,[],a,0.25,1.0,1\n", "r.csv"
    )
    assert answers(frame) == {
        "human_faithfulness": ["1"],
        "judge_bleu": ["0.25"],
        "judge_faithfulness": ["1"],
    }
    table = exports.ragas(exports.rows(60)).assign(mine=[int(row.truth) for row in exports.rows(60)])
    result = judgekit.validate(exports.save(table, tmp_path / "own.csv"), human="mine", judge="correct")
    assert result.judges[0].metrics["agreement"].value == pytest.approx(58 / 60)


def test_mlflow_tells_people_from_models_though_a_person_overrode_the_column(read):
    table = exports.mlflow(ROWS[1:3])
    table["assessments"][0][0]["valid"] = False
    table["assessments"][0].append(assessment("correct", "no", "HUMAN", "ann@example.com", overrides="a-1"))
    table["assessments"][1].append(assessment("thumbs", True, "HUMAN", "bo"))
    table.loc[0, "correct/value"] = "no"
    wanted = {"judge": ["yes", "yes"], "human": ["no", ""], "rating_thumbs": ["", "true"]}
    assert answers(read(table, "result.csv")) == wanted
    assert answers(read(table.filter(regex="^[^/]*$"), "traces.csv")) == wanted


def test_mlflows_expectation_is_no_verdict_even_without_the_assessments(read):
    frame = read(exports.mlflow(ROWS[:2]).drop(columns="assessments"), "result.csv")
    assert answers(frame) == {"judge": ["no", "yes"]}
    assert frame["reference"][0] == "n + 1"


def test_phoenix_keeps_systems_an_evaluator_that_always_failed_and_the_users_own_score(read):
    table = pd.concat([exports.phoenix(ROWS[:1]).assign(system=name) for name in "AB"])
    frame = read(table.assign(tone_execution_details=[{"status": "FAILED"}] * 2, bm25_score=3), "r.csv")
    assert answers(frame) == {"judge_correct": ["fail", "fail"], "judge_tone": ["", ""]}
    assert frame[["item_id", "system", "bm25_score"]].to_numpy().tolist() == [
        ["q0", "A", "3"],
        ["q0", "B", "3"],
    ]


def test_langsmiths_runs_are_named_by_their_example(read):
    frame = read(
        "inputs.question,outputs.answer,error,feedback.correct,feedback.human,execution_time,example_id,id\n"
        "a,b,,True,False,0.1,e1,r1\na,c,,False,,0.1,e1,r2\nd,,Boom,,,0.1,e2,r3\n",
        "experiment.csv",
    )
    assert answers(frame) == {"human": ["False", "", ""], "judge": ["True", "False", ""]}
    assert frame[["item_id", "group", "input"]].to_numpy().tolist()[1] == ["e1#2", "e1#1", "a"]


def test_langfuse_has_a_row_for_each_score_and_its_texts_in_the_next_folder(read, tmp_path):
    def score(trace, source, label, time="1", **more):
        kind = {"data_type": "CATEGORICAL", "value": 0, "string_value": label, "timestamp": time}
        return {"trace_id": trace, "name": "correct", "source": source} | kind | more

    (tmp_path / "observations_v2").mkdir()
    root = {"id": "o1", "trace_id": "t1", "parent_observation_id": None, "input": "Why?", "output": "So."}
    (tmp_path / "observations_v2/day.jsonl").write_text(json.dumps(root))
    scores = [score("t1", "EVAL", "pass", "2", observation_id="o1"), score("t1", "EVAL", "fail")]
    scores += [score("t1", "ANNOTATION", "fail"), score("t2", "EVAL", "fail")]
    frame = read(scores, "scores/day.jsonl")
    assert answers(frame) == {"judge": ["pass", "fail"], "human": ["fail", ""]}
    assert frame["output"].tolist() == ["So.", ""]
    page = {
        "data": [{"traceId": "t", "name": "ok", "source": "API", "dataType": "BOOLEAN", "value": 1}],
        "meta": {},
    }
    assert answers(read(page)) == {"judge": ["true"]}


def test_braintrusts_scorer_spans_belong_to_their_root(read):
    def span(trace, kind, **more):
        parents = None if kind == "eval" else [trace]
        return {
            "id": trace + kind,
            "root_span_id": trace,
            "span_parents": parents,
            "span_attributes": {"type": kind},
        } | more

    events = [span("a", "score", scores={"Facts": 1}, metadata={"rationale": "Same."})]
    events += [
        span("a", "eval", input="Why?", output="So.", dataset_record_id="d1"),
        span("a", "review", scores={"Facts": 0}),
    ]
    events += [span("b", "eval", scores={"Facts": 0}, metadata={"scorer_errors": {"Facts": "Timeout"}})]
    for export in (events, {"events": events, "cursor": "c"}):
        frame = read(export)
        assert answers(frame) == {"judge": ["1", ""], "human": ["0", ""]}
        assert frame.loc[0, ["item_id", "output", "judge_reason"]].tolist() == ["d1", "So.", "Same."]


def test_label_studio_gives_peoples_labels_and_never_a_models(read):
    def answer(label, user=1, origin="manual", **more):
        control = {"from_name": "quality", "value": {"choices": [label]}, "origin": origin}
        return {
            "completed_by": user,
            "result": [control, {"from_name": "note", "value": {"text": ["hm"]}}],
        } | more

    tasks = [
        {"id": 7, "data": {"id": "a"}, "annotations": [answer("Pass"), answer("Fail", {"id": 2})]},
        {"id": 8, "data": {"id": "b"}, "annotations": [answer("Pass", was_cancelled=True)]},
        {"id": 9, "data": {"id": "c"}, "annotations": [answer("Pass", origin="prediction")]},
    ]
    tasks[2]["predictions"] = [answer("Pass", None, model_version="v1")]
    frame = read(tasks)
    assert frame["item_id"].tolist() == ["a", "b", "c"]
    assert answers(frame) == {
        "judge": ["", "", "Pass"],
        "human_1": ["Pass", "", ""],
        "human_2": ["Fail", "", ""],
    }
