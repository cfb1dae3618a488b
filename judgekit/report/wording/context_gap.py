"""Notes on the figures of the context gap."""

pooled = "takes the grader to err alike in every slice"
one_task = "one task, so no interval"
paired = "paired on {tasks} tasks"
unpaired = "unpaired: the arms share under two tasks"

_COUNTS = {
    "valid": "probes valid by the grader's verdicts",
    "failed": "probes left out after a failed call",
    "uncited": "atoms left out for citing no place",
    "used": "checkpoints used",
    "shortened": "shortened to fit the window",
    "too_long": "too long for it",
}


def account(caveat: str, probes: int, checkpoints: int, **counts: int) -> str:
    """Say what the figures rest on, and all that was left out of them."""
    shown = counts | {"valid": f"{counts['valid']} of {probes}", "used": f"{counts['used']} of {checkpoints}"}
    said = [f"{shown[name]} {what}" for name, what in _COUNTS.items() if shown[name]]
    return "; ".join(filter(None, [caveat, *said]))
