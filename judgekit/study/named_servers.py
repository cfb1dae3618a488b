"""The servers that the user has named for a key, in this copy of the study. They stay out of git."""

from pathlib import Path

from judgekit.study import files

LABEL_STUDIO = "label-studio"


class NamedServers:
    """A file with a line for each permission: whose key, then the address that may have it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        self._lines = set(text.splitlines())

    def keys_of(self, address: str) -> list[str]:
        """List the providers whose key this address may have."""
        pairs = (line.partition(" ") for line in self._lines)
        return sorted(provider for provider, _, named in pairs if named == address.rstrip("/"))

    def add(self, address: str, providers: list[str]) -> None:
        """Name the address for these providers, until this object ends or `save` keeps it."""
        self._lines |= {f"{provider} {address.rstrip('/')}" for provider in providers}

    def save(self) -> None:
        """Write the file. The caller holds the study's lock."""
        if self._lines:
            files.replace(self._path, "\n".join([*sorted(self._lines), ""]).encode())
