"""English word stems, by which differently worded texts are compared."""

from functools import lru_cache

from Stemmer import Stemmer


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Return the word's stem in lower case, by the Snowball English (Porter2) algorithm.

    >>> stem("Parsing"), stem("parses"), stem("retries")
    ('pars', 'pars', 'retri')
    """
    # Threads must not share a Stemmer, and making one takes under a microsecond.
    return str(Stemmer("english", 0).stemWord(word.lower()))
