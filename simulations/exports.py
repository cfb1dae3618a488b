"""Made-up verdicts, in the files that other tools write. The shapes follow each tool's source."""

import json
import struct
import zipfile
import zlib
from io import BytesIO
from typing import NamedTuple

import pandas as pd
import zstandard

MODEL, RUBRIC = "grader-1", "The sum is right."


class Row(NamedTuple):
    id: str
    question: str
    answer: str
    verdict: bool | None
    """None where the judge failed."""
    truth: bool

    @property
    def reason(self):
        return f"It's {'right' if self.verdict else 'wrong'}, {self.id}."


def rows(n, failed=()):
    """Sums, of which every third is wrong. The judge errs on one in 40, and fails at these places."""
    made = []
    for at in range(n):
        truth = at % 3 != 0
        verdict = None if at in failed else truth != (at % 40 == 7)
        made.append(Row(f"q{at}", f"What is {at} + 1?", f"It is {at + 1 + (not truth)}.", verdict, truth))
    return made


def assertion(passed, metric="correct", kind="llm-rubric", reason="", value=RUBRIC, **more):
    """One of promptfoo's component results."""
    found = {"assertion": {"type": kind, "value": value} | ({"metric": metric} if metric else {})}
    found |= {"pass": bool(passed), "score": int(bool(passed)), "reason": reason}
    if passed is None:
        found |= {"reason": "The server hung up", "metadata": {"graderError": True}}
    return found | more


def promptfoo_result(at, row, parts, prompt=0, model=MODEL):
    usage = {"prompt": 50, "completion": 9, "cached": 0, "total": 59, "numRequests": 1}
    usage["completionDetails"] = {"reasoning": 0, "acceptedPrediction": 0, "rejectedPrediction": 0}
    passed, variables = all(part["pass"] for part in parts), {"question": row.question}
    return {
        "gradingResult": {
            "pass": passed,
            "score": int(passed),
            "tokensUsed": usage,
            "componentResults": parts,
        },
        "prompt": {"raw": f"Answer: {row.question}", "label": "AB"[prompt]},
        "promptIdx": prompt,
        "provider": {"id": "echo", "label": ""},
        "response": {"output": row.answer, "cached": False, "tokenUsage": usage},
        "success": passed,
        "testCase": {"description": row.id, "vars": variables, "options": {"provider": model}},
        "testIdx": at,
        "tokenUsage": usage | {"assertions": usage},
        "vars": variables,
    }


def promptfoo_file(results):
    summary = {"version": 3, "prompts": [], "results": results, "stats": {}}
    return {"evalId": "eval-1", "results": summary, "config": {}}


def promptfoo(made, model=MODEL, rubric=RUBRIC):
    parts = ([assertion(row.verdict, reason=row.reason, value=rubric)] for row in made)
    results = [
        promptfoo_result(at, *pair, model=model) for at, pair in enumerate(zip(made, parts, strict=True))
    ]
    return promptfoo_file(results)


def promptfoo_csv(made):
    def cells(row):
        score = f"{bool(row.verdict):.2f}"
        reason = "API error: 500" if row.verdict is None else row.reason
        return [
            row.id,
            row.question,
            row.answer,
            "PASS" if row.verdict else "FAIL",
            score,
            "",
            score,
            reason,
            "",
        ]

    names = "Description,question,[echo] A,Status,Score,Named Scores,Metric: correct,Grader Reason,Comment"
    return pd.DataFrame(map(cells, made), columns=names.split(","))


def deepeval(made, model=MODEL, rubric=RUBRIC):
    def case(at, row):
        metric = {
            "name": "correct [GEval]",
            "threshold": 0.5,
            "success": bool(row.verdict),
            "strictMode": False,
        }
        metric |= {"evaluationModel": model, "evaluationCost": 1e-05}
        if row.verdict is None:
            metric["error"] = "The model gave invalid JSON."
        else:
            score = 0.9 if row.verdict else 0.2
            log = f'Criteria:\n{rubric} \n \nEvaluation Steps:\n[\n    "Check {row.id}."\n] \n \n'
            log += "Rubric:\nNone \n \n"
            metric |= {"score": score, "reason": row.reason, "verboseLogs": f"{log}Score: {score}"}
        texts = {"name": row.id, "input": row.question, "actualOutput": row.answer}
        return texts | {
            "success": bool(row.verdict),
            "metricsData": [metric],
            "runDuration": 1.25,
            "order": at,
        }

    return {"testCases": [case(*pair) for pair in enumerate(made)], "conversationalTestCases": []}


def inspect(made, model=MODEL, rubric=RUBRIC):
    def sample(row):
        prompt = f"{rubric}\n[Question]: {row.question}\n[Submission]:\n{row.answer}"
        grading = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "", "model": model}]
        score = {
            "value": "C" if row.verdict else "I",
            "explanation": row.reason,
            "metadata": {"grading": grading},
        }
        if row.verdict is None:
            score |= {"value": float("nan"), "reason": "grader_failed"}
        messages = [{"role": "user", "content": row.question}, {"role": "assistant", "content": row.answer}]
        texts = {
            "input": row.question,
            "target": "",
            "messages": messages,
            "output": {"completion": row.answer},
        }
        return {"id": row.id, "epoch": 1, **texts, "scores": {"correct": score}, "events": []}

    run = {"run_id": "r", "task": "sums", "model": "mock/product", "scorers": [{"name": "correct"}]}
    totals = {"results": {"total_samples": len(made), "scores": []}, "stats": {"model_usage": {}}}
    return {"version": 2, "status": "success", "eval": run, **totals, "samples": list(map(sample, made))}


def eval_archive(log):
    """An Inspect log as a zip of Zstandard members, which `zipfile` cannot write."""
    members = {f"samples/{one['id']}_epoch_{one['epoch']}.json": one for one in log["samples"]}
    members["header.json"] = {key: part for key, part in log.items() if key != "samples"}
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        for name, value in members.items():
            plain = json.dumps(value).encode()
            archive.writestr(name, zstandard.compress(plain))
            member = archive.getinfo(name)
            member.compress_type, member.file_size, member.CRC = 93, len(plain), zlib.crc32(plain)
            struct.pack_into("<H", buffer.getbuffer(), member.header_offset + 8, 93)
    return buffer.getvalue()


def pydantic_evals(made, model=MODEL, rubric=RUBRIC):
    source = {"name": "LLMJudge", "arguments": {"rubric": rubric, "model": model}}

    def case(row):
        result = {"name": "correct", "value": row.verdict, "reason": row.reason, "source": source}
        failures = [{"name": "LLMJudge", "error_message": "Timeout", "source": source}] * (
            row.verdict is None
        )
        found = {"name": row.id, "inputs": row.question, "metadata": None, "expected_output": None}
        found |= {"output": row.answer, "metrics": {}, "attributes": {}, "scores": {}, "labels": {}}
        found |= {"assertions": {} if failures else {"correct": result}, "evaluator_failures": failures}
        return found | {"task_duration": 0.0275316, "total_duration": 7.1314446, "trace_id": None}

    return {"name": "product", "cases": list(map(case, made)), "failures": []}


def ragas(made):
    cells = [(row.question, ["A table of sums."], row.answer, row.verdict) for row in made]
    frame = pd.DataFrame(cells, columns=["user_input", "retrieved_contexts", "response", "correct"])
    return frame.astype({"correct": float})


def assessment(name, value, kind="LLM_JUDGE", by=MODEL, **more):
    """One of MLflow's assessments."""
    source = {"source_type": kind, "source_id": by}
    return {"assessment_name": name, "source": source, "feedback": {"value": value}, "valid": True} | more


def mlflow(made, model=MODEL, rubric=RUBRIC):
    def trace(row):
        value = {True: "yes", False: "no", None: None}[row.verdict]
        judged = assessment("correct", value, by=model, rationale=row.reason, metadata={"guideline": rubric})
        if value is None:
            judged = assessment("correct", None, "CODE", "scorer") | {
                "feedback": {"error": {"error_code": "X"}}
            }
        expected = {
            "assessment_name": "sum",
            "source": {"source_type": "HUMAN"},
            "expectation": {"value": "n + 1"},
        }
        found = {
            "trace_id": f"tr-{row.id}",
            "correct/value": value,
            "correct/rationale": value and row.reason,
        }
        found |= {"correct/error_message": None if value else "Timeout", "sum/value": "n + 1", "state": "OK"}
        found |= {"request": {"question": row.question}, "response": row.answer}
        return found | {"tags": {"mlflow.traceName": "root", "id": row.id}, "assessments": [judged, expected]}

    return pd.DataFrame(map(trace, made))


def phoenix(made, model=MODEL):
    def record(row):
        score = {
            "name": "correct",
            "score": float(bool(row.verdict)),
            "label": "pass" if row.verdict else "fail",
        }
        score |= {
            "explanation": row.reason,
            "metadata": {"model": model},
            "kind": "llm",
            "direction": "maximize",
        }
        status = "FAILED" if row.verdict is None else "COMPLETED"
        found = {"id": row.id, "input": row.question, "output": row.answer}
        found["correct_execution_details"] = {
            "status": status,
            "exceptions": [],
            "execution_seconds": 0.07607,
        }
        return found | {"correct_score": None if row.verdict is None else score}

    return pd.DataFrame(map(record, made))


def save(export, path):
    """Write an export as its tool would for this suffix, and return the path."""
    if isinstance(export, pd.DataFrame):
        if path.suffix == ".csv":
            export.to_csv(path, index=False)
        else:
            export.to_json(path, orient="records", lines=path.suffix == ".jsonl")
    elif path.suffix == ".eval":
        path.write_bytes(eval_archive(export))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in export), encoding="utf-8")
    else:
        path.write_text(json.dumps(export), encoding="utf-8")
    return path
