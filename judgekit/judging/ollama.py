"""What Ollama needs beyond LiteLLM's route: a context that holds the prompt, and no silent truncation."""

from typing import Any

PROVIDERS = ("ollama", "ollama_chat")
NO_TRUNCATION = {"truncate": False, "shift": False}
"""Makes a prompt that does not fit an error, and a reply that fills the context a cut-off one."""
UNLISTED = {"litellm_provider": "ollama", "mode": "chat"}
"""An entry for LiteLLM's table. Without one it asks Ollama about the model, even in a dry run."""
_DEFAULT_CONTEXT = 4096
"""What Ollama gives a model on a machine with under 24 GiB of video memory."""
_LARGEST_CONTEXT = 32768
"""The most that is asked for without a `window`, since a context takes memory."""


class Context:
    """The `num_ctx` of one run's calls. It never shrinks, since each change makes Ollama load the model."""

    def __init__(self, window: int) -> None:
        self._window, self._size = window, _DEFAULT_CONTEXT

    def settings(self, prompt_tokens: int, reply_tokens: int) -> dict[str, Any]:
        """Return the setting for a call, or none to leave the context to the server's own configuration."""
        if self._window:
            return {"num_ctx": self._window}
        if prompt_tokens > _LARGEST_CONTEXT:
            return {}
        while self._size < min(prompt_tokens + reply_tokens, _LARGEST_CONTEXT):
            self._size *= 2
        return {"num_ctx": self._size} if self._size > _DEFAULT_CONTEXT else {}
