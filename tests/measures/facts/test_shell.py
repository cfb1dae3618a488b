import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.measures.facts.changes import UNNAMED, changed_code, written_files
from judgekit.measures.facts.history import WorkHistory
from judgekit.measures.facts.shell import commands, decides_exit
from tests.measures.agent import PYTEST_OK, run

needs_bash = pytest.mark.skipif(not shutil.which("bash") or not shutil.which("uname"), reason="needs Bash")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("for t in lint test; do npm run $t; done", ["npm run lint", "npm run test"]),
        ("(cd app && pytest) | tail", ["cd app", "pytest", "tail"]),
        ('echo "it said $(pytest -q)"', ["pytest -q", "echo it said $(pytest -q)"]),
        ("check() { pytest; }; unused() { mypy; }; check", ["pytest"]),
        ("case $1 in a) pytest;; *) mypy;; esac", ["pytest", "mypy"]),
        ("if true; then pytest; else mypy; fi", ["true", "pytest", "mypy"]),
        ("python - <<EOF 2>&1 | tail\nmypy\nEOF\nls", ["python -", "tail", "ls"]),
        ("cat > a <<'EOF'; ls\nEOF2\n EOF\nmypy\nEOF\npwd", ["cat", "ls", "pwd"]),
        ("bash <<'EOF'\npytest\nEOF", ["pytest"]),
        ("python -c 'print(a << b)'\nls", ["python -c print(a << b)", "ls"]),
        ("ls | sort | uniq\npytest 2>&1 | tail", ["ls", "sort", "uniq", "pytest", "tail"]),
        ("pytest > log -q", ["pytest -q"]),
        ("time -p py -3 -X dev -m pytest", ["pytest"]),
        ('cmd /c "npm.cmd test && echo ok"', ["npm test", "echo ok"]),
        ('pwsh -NoProfile -Command "mvnw.cmd test"', ["mvnw test"]),
        (r"& 'C:\my env\python.exe' -m pytest | Select-Object -Last 5", ["pytest", "Select-Object -Last 5"]),
        (r".\gradlew.bat test", ["gradlew test"]),
        ("import os\n!pytest -q", ["import os", "pytest -q"]),
        ("docker compose -f ci.yml exec -T -e A=1 web python -m pytest", ["pytest"]),
        ("docker run --rm -v .:/app node:22 sh -c 'npm ci && npm test'", ["npm ci", "npm test"]),
        ("docker run -d web pytest", ["docker run -d web pytest"]),
        ("kubectl exec web -- pytest", ["pytest"]),
        ("ls | xargs -I {} -P 4 mypy {}", ["ls", "mypy {}"]),
        (r"find . -exec mypy {} \;", ["find . -exec mypy {} ;", "mypy {}"]),
    ],
)
def test_the_commands_are_found_wherever_they_are_nested(line, expected):
    assert [str(command) for command in commands(line)] == expected


@needs_bash
@pytest.mark.parametrize(
    "line",
    [
        "false",
        "false && true",
        "false || true",
        "false | cat",
        "false; status=$?",
        "(true; false) && true",
        "{ false; } | cat",
        "false && true | cat",
        "(false && true) | cat",
        "sh -c 'false && true' | cat",
        "echo $(false)",
        "false && echo $(true)",
        "! false",
        "if false; then true; fi",
        "for i in 1; do false; true; done",
        "set -o pipefail; false | cat",
        "set -e\nfalse\ntrue",
        "set -e; false && true; true",
        "set -e; false | cat; true",
        "set -euo pipefail; false | cat; true",
        "f() { false; }; f",
        "bash -c 'false' && true",
    ],
)
def test_a_failure_decides_the_exit_status_where_it_does_in_bash(line):
    found = commands(line)
    at = [command.program for command in found].index("false")
    assert decides_exit(found, at) == bool(subprocess.run(["bash", "-c", line], check=False).returncode)


@needs_bash
@pytest.mark.parametrize(
    "line",
    [
        "cat > a.py <<'EOF' && cat a.py\n\\d = '$x'\n\n  EOF\nEOF",
        "cat <<EOF | tee a.txt > /dev/null\nscore 0.9\nEOF\ncat <<END >> a.txt\nmore\nEND",
        'echo old > a; echo -n \'new\' > a; echo "say \\"x\\"" >> a',
        "score=0.93; printf '%s: %s\\n' auc $score f1 0.5 > a",
        "{ echo one; echo -e 'two\\nthree'; } > a",
        "echo one | tee a; echo two | tee -a a; cat <<< three > b",
        "bash -c \"cat > a <<'EOF'\nnested\nEOF\"",
    ],
)
def test_the_text_that_a_line_writes_is_what_bash_writes(tmp_path, line):
    subprocess.run(["bash", "-c", line], cwd=tmp_path, check=True, capture_output=True)
    assert written_files(run(line)) == {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grep -rl old src | xargs sed -i s/old/new/", UNNAMED),
        ("grep -rl old --include='*.go' . | xargs -n1 sed -Ei s/old/new/", "*.go"),
        ("find . -name '*.py' -exec sed -i s/old/new/ {} +", "*.py"),
        (r"""find src -type f -exec sh -c 'sed -i s/old/new/ "$1"' _ {} \;""", UNNAMED),
        ('for f in a.md cart.py; do sed -i s/old/new/ "$f"; done', "cart.py"),
        ("for f in $(git ls-files '*.rs'); do sed -i s/old/new/ $f; done", "*.rs"),
        ('ls *.ts | while read f; do sed -i s/old/new/ "$f"; done', "*.ts"),
        ("perl -pi -e 's/old/new/' $(rg -l old)", UNNAMED),
        ("git apply fix.diff", UNNAMED),
        ("git checkout -- cart.py", "cart.py"),
        ("git restore --staged cart.py", ""),
        ("patch -p1 <<'EOF'\n--- a/cart.py\n+++ b/cart.py\nEOF", "cart.py"),
        ("awk 'NR>1' cart.py > cart.new && mv cart.new cart.py", "cart.py"),
        ("""python -c "open('cart.py', 'w').write(text)" """, "cart.py"),
        ("python - <<E\nfor p in Path('src').rglob('*.py'):\n  p.write_text(new)\nE", "*.py"),
        ("cat > /tmp/f.py <<E\np = 'cart.py'\nopen(p, 'w').write(s)\nE\npython /tmp/f.py", "cart.py"),
        ("""node -e "fs.writeFileSync('cart.js', s)" """, "cart.js"),
        ("grep -rl old src | xargs sed -n 1p", ""),
        ("find . -name '*.md' -exec sed -i s/old/new/ {} +", ""),
        ('while read f; do sed -i s/a/b/ "$f"; done < <(find . -name "*.md")', ""),
        ("grep -rl old docs | xargs sed -i s/old/new/", ""),
        ("git apply --check fix.diff", ""),
        ("cp cart.py cart_old.py", ""),
        ("""python -c "open('out.txt', 'w').write(open('cart.py').read())" """, ""),
    ],
)
def test_an_edit_from_the_shell_makes_an_earlier_run_stale(line, expected):
    assert changed_code(run(line)) == expected


def test_within_a_line_only_an_edit_after_the_run_makes_it_stale():
    before = WorkHistory([run("sed -i s/a/b/ cart.py && pytest", PYTEST_OK)])
    after = WorkHistory([run("pytest && sed -i s/a/b/ cart.py", PYTEST_OK)])
    assert before.edit_after(before.runs[0]) is None
    assert after.edit_after(after.runs[0]) is after.actions[0]


@pytest.mark.parametrize(
    "line",
    [
        "(" * 20000,
        "$(" * 5000 + "a" + ")" * 5000,
        "a|" * 50000,
        "cat <<A " * 9000,
        "eval " * 2000,
        "a&&" * 9000,
        "for a in 1 2 3 4 5; do " * 30 + "b" + "; done" * 30,
        "f() { a; a; };" + "f() { f; f; };" * 60 + "f",
    ],
    ids=range(8),
)
def test_a_huge_line_gives_a_bounded_answer(line):
    assert len(commands(line)) <= 5000


PIECES = [
    *"();&|<>{}'\"`$\\\n =#\0\ud800é",
    "<<E",
    "\nE\n",
    "for a in ",
    "do ",
    "done",
    "$(",
    "sh -c ",
    "sed -i",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_without_an_error(line):
    assert all(command.words[0] == command.program for command in commands(line))
