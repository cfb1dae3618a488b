from concurrent.futures import ThreadPoolExecutor

from judgekit.stats.stemming import stem


def test_the_forms_of_a_word_share_a_stem():
    assert {stem(word) for word in ("Retry", "retries", "retried", "retrying")} == {"retri"}
    assert stem("commit") != stem("comment")


def test_threads_get_the_stems_of_their_own_words():
    words = [f"{number}pars" for number in range(20_000)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(stem, (f"{word}ing" for word in words))) == words
