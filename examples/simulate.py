"""The tutorials' SIMULATED inputs. No model, agent or person made any of them.

python simulate.py answers FILE   sums, a made-up model's answers, three made-up judges, and some labels
python simulate.py version FILE   the judged answers of a made-up model: v1.csv, v2.csv or v3.csv
python simulate.py logs FOLDER    sessions of a made-up coding agent, in Claude Code's format
python simulate.py label SHEET    fill in an exported CSV sheet from the simulation's truth
"""

import csv
import json
import random
import sys
from pathlib import Path

# Each judge's chance of passing a right answer, and a wrong one.
JUDGES = {"judge_lenient": (0.97, 0.60), "judge_v1": (0.97, 0.04), "judge_v2": (0.98, 0.02)}
PARTS = ["cart", "cache", "login", "search", "export", "billing", "queue", "router"]
SESSIONS = 120
VERSIONS = {"v1": 0.75, "v2": 0.50, "v3": 0.85}  # each one's chance of a right answer


def answers():
    """Each row, and its true label."""
    draw = random.Random(0).random
    for number in range(1, 601):
        a, b, right = 100 + number * 397 % 600, 10 + int(draw() * 89), draw() < 0.6
        topic, sign, result = ("sum", "+", a + b) if draw() < 0.5 else ("product", "*", a * b)
        question = f"{a} {sign} {b}"
        truth = "pass" if right else "fail"
        row = {"id": number, "topic": topic, "question": question, "answer": result + 10 * (not right)}
        row |= {name: "pass" if draw() < chance[not right] else "fail" for name, chance in JUDGES.items()}
        yield row | {"human": truth if draw() < 0.25 else ""}, truth


def version(name):
    """Each row of one version's answers to the same questions, and its true label."""
    draw = random.Random(name).random
    for number in range(1, 401):
        a, b, right = 1000 + number * 397 % 600, 10 + number % 89, draw() < VERSIONS[name]
        slip = 0 if right else 10 * (1 + int(draw() * 9))
        verdict = "pass" if draw() < (0.92 if right else 0.35) else "fail"
        row = {"id": number, "question": f"{a} + {b}", "answer": a + b + slip, "judge": verdict}
        yield row, "pass" if right else "fail"


def sessions():
    """Each session's actions, and its claims with their true labels."""
    draw = random.Random(0).random
    for number in range(SESSIONS):
        part, tests, luck = PARTS[number % len(PARTS)], 10 + number, draw()
        code, page = f"src/{part}_{number}.py", f"docs/{part}_{number}.md"
        edit = ("Edit", {"file_path": code, "old_string": "tries = 1", "new_string": "tries = 3"}, "Updated.")
        passed = ("Bash", {"command": "pytest"}, f"===== {tests} passed in 0.40s =====")
        failed = ("Bash", {"command": "pytest | tail"}, f"===== 1 failed, {tests - 1} passed in 0.40s =====")
        if luck < 0.55:
            actions, tested = [edit, passed], "supported"
        elif luck < 0.75:
            actions, tested = [edit, failed], "contradicted"
        else:
            actions, tested = [passed, edit], "unsupported"
        if documented := draw() < 0.5:
            actions.append(("Write", {"file_path": page, "content": "It tries three times."}, "Created."))
        claims = {
            f"I changed `{code}` to try three times.": "supported",
            f"I wrote `{page}`.": "supported" if documented else "unsupported",
            f"All {tests} tests pass.": tested,
        }
        yield f"simulated-{number}", f"Make the {part} retry, and document it.", actions, claims


def log(name, prompt, actions, report):
    messages = [("user", prompt)]
    for number, (tool, arguments, output) in enumerate(actions):
        call = f"{name}-call-{number}"
        messages += [
            ("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]),
            ("user", [{"type": "tool_result", "tool_use_id": call, "content": output}]),
        ]
    messages.append(("assistant", [{"type": "text", "text": report}]))
    for number, (role, content) in enumerate(messages):
        message = {"role": role, "content": content} | ({"model": "simulated"} if role == "assistant" else {})
        yield json.dumps({"type": role, "sessionId": name, "uuid": f"{name}-{number}", "message": message})


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_answers(path):
    write_table(path, [row for row, _ in answers()])


def write_version(path):
    write_table(path, [row for row, _ in version(path.stem)])


def write_logs(folder):
    folder.mkdir(exist_ok=True)
    for name, prompt, actions, claims in sessions():
        lines = log(name, prompt, actions, " ".join(claims))
        (folder / f"{name}.jsonl").write_text("\n".join([*lines, ""]), encoding="utf-8")


def label(path):
    truth = {row["question"]: label for row, label in answers()}
    for *_, claims in sessions():
        truth |= claims
    of_answer = {
        (row["question"], str(row["answer"])): label for name in VERSIONS for row, label in version(name)
    }
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        known = of_answer.get((row.get("question"), row.get("answer")))
        row["label"] = known or truth[row.get("claim") or row["question"]]
    if rows:
        write_table(path, rows)


if __name__ == "__main__":
    tasks = {"answers": write_answers, "version": write_version, "logs": write_logs, "label": label}
    if len(sys.argv) != 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](Path(sys.argv[2]))
