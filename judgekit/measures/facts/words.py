"""Tables of words, written as running text."""


def word_set(text: str) -> frozenset[str]:
    """Split a table of words at white space."""
    return frozenset(text.split())
