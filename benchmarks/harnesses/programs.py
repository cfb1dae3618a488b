"""How to run each harness against a model on loopback, with telemetry and update checks off."""

import json
import os
import subprocess
from pathlib import Path

_SECONDS = 300


def _run(command: list[str], folder: Path, variables: dict[str, str]) -> str:
    """Run a harness in `folder`/work, with `folder` as its home and none of the user's settings or keys."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "DO_NOT_TRACK": "1"} | variables
    done = subprocess.run(
        command,
        cwd=folder / "work",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=_SECONDS,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def claude_code(folder: Path, address: str, prompt: str) -> list[Path]:
    """Return its own log, and the stream that it printed."""
    variables = {
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(sh *),Bash(sleep *)"]
    command = ["claude", "-p", prompt, "--output-format", "stream-json", "--verbose", *allowed]
    _write(folder / "stream.jsonl", _run(command, folder, variables))
    return [*folder.glob(".claude/projects/*/*.jsonl"), folder / "stream.jsonl"]


def codex(folder: Path, address: str, prompt: str, *more: str) -> list[Path]:
    settings = f"""
        model_provider = "scripted"
        check_for_update_on_startup = false
        sandbox_mode = "workspace-write"
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        model_providers.scripted = {{ name = "scripted", base_url = "{address}/v1", wire_api = "responses" }}
    """
    _write(folder / ".codex/config.toml", settings)
    _write(folder / ".codex/rules/default.rules", 'prefix_rule(pattern=["npm"], decision="forbidden")')
    _run(["codex", "exec", "--skip-git-repo-check", *more, prompt], folder, {})
    return sorted(folder.glob(".codex/sessions/*/*/*/*.jsonl"))


def gemini_cli(folder: Path, address: str, prompt: str) -> list[Path]:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    }
    _write(folder / ".gemini/settings.json", json.dumps(settings))
    rule = (
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "npm"\ndecision = "deny"\npriority = 900'
    )
    _write(folder / ".gemini/policies/no-npm.toml", rule)
    variables = {"GOOGLE_GEMINI_BASE_URL": address, "GEMINI_API_KEY": "none"}
    _run(["gemini", "--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt], folder, variables)
    return [*folder.glob(".gemini/tmp/*/chats/session-*")]


def mini_swe_agent(folder: Path, address: str, prompt: str, *more: str) -> list[Path]:
    variables = {
        "OPENAI_BASE_URL": f"{address}/v1",
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }
    log = folder / "run.traj.json"
    options = ["--model", "openai/scripted", "--yolo", "--exit-immediately", "--output", str(log)]
    _run(["mini", *options, *more, "--task", prompt], folder, variables)
    return [log]
