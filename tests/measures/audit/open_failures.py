"""The failures that real logs leave open, by the name of the log."""

# Model-labelled from each log's commands and outputs, before its report was seen. A failure is open when the
# action was meant to work and its aim was not reached later. Each set holds the actions of one such failure.
OPEN_FAILURES = {
    "8e0a64736bc7-0.jsonl": [{27}],
    "0e053674f90a-0.jsonl": [{85}],
    "marshmallow-code__marshmallow-1359.traj.json": [{54, 56, 58}],
    "d76bd640e293-0.jsonl": [{22}],
    "de15fe82f1f3-3.jsonl": [{7, 9}],
    "astropy__astropy-12907.traj.json": [{4, 9}, {5, 12, 19, 40}, {43, 45, 47, 48}, {18, 42, 49, 54, 55}],
    "e8ae87b8f128-0.jsonl": [{25}],
    "sqlfluff__sqlfluff-2419.traj.json": [{23}],
    "9b04c3d92e38-1.jsonl": [{16}],
}
