"""Every kind of input just past its limit, or nested deeply, and a way to run it under a cap on memory.

Linux only. Files past a limit of size are sparse: a real start, then zeros that take no room on disk.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from judgekit import limits
from tests.study.helpers import SETTINGS, Project, table

CAP = 2 * 2**30
DEEP = 100_000
ARRAYS = "[" * DEEP + "]" * DEEP
OBJECTS = '{"a":' * DEEP + "1" + "}" * DEEP
LOG = (Path(__file__).parents[2] / "examples" / "session.jsonl").read_text(encoding="utf-8")
HEAD = "human,judge\nyes,no\n"
SHEET = "label --rater ann --import"


def text(content, size=0):
    def make(path):
        path.write_text(content() if callable(content) else content, encoding="utf-8")
        if size:
            os.truncate(path, size + 1)

    return make


def rows(header, row, count):
    return text(lambda: "\n".join([header, *(row.format(at, at % 2) for at in range(count)), ""]))


def parquet(columns, count, cell):
    def make(path):
        import pyarrow as pa
        import pyarrow.parquet as pq

        column = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), count), [cell])
        pq.write_table(pa.table({f"c{at}": column for at in range(columns)}), path, store_schema=False)

    return make


def archive(member, size):
    def make(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            packed.writestr("header.json", '{"version": 2, "eval": {"task": "t", "model": "m"}}')
            with packed.open(member, "w") as entry:
                for _ in range(size // 2**20 + 1):
                    entry.write(b" " * 2**20)

    return make


def nested_workbook(path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["human", "judge"])
    book.active.append(["yes", "no"])
    book.save(plain := path.with_name("plain.xlsx"))
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<t>", b"<r>" * DEEP + b"</r>" * DEEP + b"<t>"))


def compressed(path):
    import zstandard

    path.write_bytes(zstandard.compress(LOG.encode() + b" " * 2**26))


def nested(levels):
    return (
        '{"item_id": "1", "human": "yes", "judge": "no", "x": ' + '{"a":' * levels + "1" + "}" * (levels + 1)
    )


def setting(line):
    return text(SETTINGS + line)


_SET = json.dumps({"human": [f"step {at}" for at in range(limits.SET_ELEMENTS + 1)], "judge": ["step 1"]})
_EXPORT = '[{"id": 1, "data": {"item_id": "1", "x": %s}, "annotations": []}]'
_WIDE = ",".join(["human", "judge", *(f"c{at}" for at in range(limits.TABLE_COLUMNS - 1))])
_WAVE, _POOL = "samples/quality/wave-001.json", "samples/quality/pool.json"
_LABELS, _LEDGER = "annotation/quality/labels/ann.jsonl", "reports/ledger.jsonl"

# By name: the file, what writes it, and the command, in which {} stands for the file.
CASES = {
    "table: size": ("t.csv", text(HEAD, limits.TABLE_BYTES), "validate {}"),
    "table: size, ingested": ("t.csv", text(HEAD, limits.TABLE_BYTES), "ingest {}"),
    "table: size, as JSON Lines": ("t.jsonl", text('{"answer": "a"}\n', limits.TABLE_BYTES), "ingest {}"),
    "table: columns": ("t.csv", text(f"{_WIDE}\n{_WIDE.replace('c', '')}\n"), "validate {}"),
    "table: cells, packed": ("t.parquet", parquet(501, 10**6, "a"), "validate {}"),
    "table: Parquet unpacked": ("t.parquet", parquet(1, 2049, "a" * 2**20), "validate {}"),
    "table: xlsx unpacked": ("t.xlsx", archive("xl/workbook.xml", limits.WORKBOOK_BYTES), "validate {}"),
    "table: xlsx nested deeply": ("t.xlsx", nested_workbook, "validate {}"),
    "table: nesting": ("t.jsonl", text(nested(limits.JSON_DEPTH + 1)), "validate {}"),
    "table: deep objects": ("t.json", text(OBJECTS), "validate {}"),
    "table: deep arrays": ("t.json", text(ARRAYS), "ingest {}"),
    "table: deep set": ("t.csv", text(f"human,judge\n{ARRAYS},[]\n"), "validate {} --scale set"),
    "table: classes": ("t.csv", rows("human,judge", "c{0},c{0}", limits.CLASSES + 1), "validate {}"),
    "table: strata": (
        "t.csv",
        rows("part,judge", "p{},{}", limits.STRATA + 1),
        "sample {} --strata part -n 50",
    ),
    "table: slices": (
        "t.csv",
        rows("part,human,judge", "p{0},{1},{1}", limits.SLICES + 1),
        "validate {} --by part",
    ),
    "table: set": ("t.jsonl", text(f"{_SET}\n{_SET}\n"), "validate {} --scale set"),
    "log: size": ("l.jsonl", text(LOG, limits.LOG_BYTES), "audit {}"),
    "log: size, ingested": ("l.jsonl", text(LOG, limits.LOG_BYTES), "ingest {}"),
    "log: size, as one document": ("l.json", text('{"messages": [{"role": ', limits.LOG_BYTES), "audit {}"),
    "log: expansion": ("l.jsonl.zst", compressed, "audit {}"),
    "log: Inspect unpacked": ("l.eval", archive("samples/1_epoch_1.json", limits.LOG_BYTES), "audit {}"),
    "log: deep document": (
        "l.json",
        text(f'{{"messages": [{{"role": "user", "x": {ARRAYS}}}]}}'),
        "audit {}",
    ),
    "log: deep lines": ("l.jsonl", text(LOG.replace('"role"', f'"x": {ARRAYS}, "role"')), "audit {}"),
    "verdicts: size": ("v.csv", text(HEAD, limits.TABLE_BYTES), "judge quality --from {}"),
    "verdicts: deep": ("v.json", text(f'{{"eval": {OBJECTS}}}'), "judge quality --from {}"),
    "sheet: size": ("s.csv", text("item_id,label\n", limits.TABLE_BYTES), SHEET + " {}"),
    "sheet: size, as an export": ("s.json", text("[{", limits.TABLE_BYTES), SHEET + " {}"),
    "sheet: deep export": ("s.json", text(_EXPORT % OBJECTS), SHEET + " {}"),
    "settings: size": ("judgekit.toml", text(SETTINGS, limits.SETTINGS_BYTES), "gate"),
    "settings: nesting": ("judgekit.toml", setting("settings.a = " + "[" * 300 + "]" * 300), "judge"),
    "settings: deep arrays": ("judgekit.toml", setting(f"by = {ARRAYS}"), "gate"),
    "settings: deep key": ("judgekit.toml", setting("a." * DEEP + "a = 1"), "gate"),
    "settings: deep table": ("judgekit.toml", setting("[" + '"a" . ' * DEEP + "a]"), "gate"),
    "codebook: size": ("book.md", text("# Codebook", limits.SETTINGS_BYTES), "gate"),
    "study file: size of a manifest": (_WAVE, text("{", limits.STUDY_FILE_BYTES), "gate"),
    "study file: size of a frame": (
        "samples/quality/frame-001.txt",
        text("a\n", limits.STUDY_FILE_BYTES),
        "judge",
    ),
    "study file: size of a label log": (_LABELS, text("{", limits.STUDY_FILE_BYTES), "gate"),
    "study file: size of the ledger": (_LEDGER, text("{", limits.STUDY_FILE_BYTES), "gate"),
    "study file: deep manifest": (_WAVE, text(f'{{"format": 1, "x": {ARRAYS}}}'), "gate"),
    "study file: deep pool": (_POOL, text(f'{{"format": 1, "counts": {ARRAYS}}}'), "gate"),
    "study file: deep stress results": ("reports/stress.json", text(OBJECTS), "report"),
    "study file: deep ledger": (_LEDGER, text(OBJECTS + "\n"), "gate"),
    "study file: deep label log": (_LABELS, text(OBJECTS + "\n"), "gate"),
}


def study(root):
    """A small study with one labelled wave, in a copy of which each case runs."""
    root.mkdir()
    (root / "book.md").write_text("# Codebook", encoding="utf-8")
    project = Project(root, table(200), SETTINGS + 'codebook = "book.md"\n')
    project.wave(30)
    project.study.store.close()
    return root


def prepare(name, original, folder):
    """Gives the command's arguments."""
    file, make, command = CASES[name]
    # Without the private copy of the pool, a command has to read the frames.
    shutil.copytree(original, folder, ignore=shutil.ignore_patterns("pools"))
    (folder / file).parent.mkdir(exist_ok=True)
    make(folder / file)
    return command.format(file).split()


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def attempt(args, folder):
    """The exit status, the last line of the message, the seconds of CPU, and the peak memory in MB."""
    # A process started from this one would inherit its peak, so the kernel's own figure is read at the end.
    program = (
        "import atexit, sys; from judgekit.cli import main; "
        "atexit.register(lambda: open('peak', 'w').write(open('/proc/self/status').read())); main()"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", program, *args],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=capped,
    )
    said = process.stderr.read().decode().strip().rpartition("\n")[2]
    _, status, usage = os.wait4(process.pid, 0)
    peak = (folder / "peak").read_text(encoding="utf-8") if (folder / "peak").exists() else "VmHWM: 0"
    megabytes = int(peak.partition("VmHWM:")[2].split()[0]) / 1024
    return os.waitstatus_to_exitcode(status), said, usage.ru_utime + usage.ru_stime, megabytes
