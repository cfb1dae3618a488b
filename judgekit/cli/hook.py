"""`judgekit hook`."""

import json
import sys

from judgekit.cli.shared import say

# A usage error exits with status 2, which Claude Code takes as an order to block.
CONTEXT = {"ignore_unknown_options": True, "allow_extra_args": True}


def command() -> None:
    """Send contradicted claims back, as Claude Code's Stop hook.

    It sends each once, needs no key, and lets the agent stop on any failure of its own. Run by hand, it
    prints the settings that install it.

    Example: judgekit hook
    """
    if sys.stdin.isatty():
        hook = {"type": "command", "command": "judgekit hook || true", "timeout": 30}
        print(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}, indent=2))
        return
    try:
        from judgekit.measures.audit.hook import feedback

        if reason := feedback(sys.stdin.buffer.read()):
            print(json.dumps({"decision": "block", "reason": reason}))
    except Exception as error:
        say(f"judgekit hook checked nothing: {error!r}")
        print(
            json.dumps({"systemMessage": f"judgekit could not check this report ({type(error).__name__})."})
        )
