import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from ansp_lib import data, duplicates
from ansp_lib.duplicates import near_duplicate_groups


def edited_copies(seed, originals=300):
    """Random sentences, a third of them repeated with a few words changed."""
    generator = np.random.default_rng(seed)
    words = ["".join(generator.choice(list("abcdefghijklmnop"), 5)) for _ in range(3000)]
    rows = [list(generator.choice(words, 16)) for _ in range(originals)]
    for source in generator.integers(originals, size=originals // 3):
        changed = generator.integers(5)
        rows.append([*generator.choice(words, changed), *rows[source][changed:]])
    return [" ".join(rows[index]) for index in generator.permutation(len(rows))]


def together(groups):
    return groups[:, None] == groups


def test_groups_are_numbered_by_first_appearance():
    texts = [
        "the bridge is shut",
        "今天城里下了大雪",
        "The bridge is shut!",
        "今天城里下了大雪啊",
        "owls",
    ]
    assert near_duplicate_groups(texts).tolist() == [0, 1, 0, 1, 2]


def test_blank_texts_stay_alone_and_short_copies_do_not():
    assert near_duplicate_groups(["", "ok", "", "ok", " ", " "]).tolist() == [0, 1, 2, 1, 3, 4]
    assert near_duplicate_groups([]).tolist() == []


@pytest.mark.parametrize(("seed", "threshold"), [(0, 0.5), (1, 0.8)])
def test_groups_are_the_components_of_the_whole_cosine_matrix(seed, threshold):
    texts = edited_copies(seed, originals=450)
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(texts)
    expected = connected_components(vectors @ vectors.T > threshold)[1]
    assert expected.max() + 1 < len(texts)
    assert (together(near_duplicate_groups(texts, threshold)) == together(expected)).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_linear_search_invents_no_link_and_misses_few(seed, monkeypatch):
    texts = edited_copies(seed) + [""] * 50 + ["the same again"] * 50
    every_pair = near_duplicate_groups(texts)
    monkeypatch.setattr(duplicates, "EXACT_LIMIT", 0)
    exact, quick = (near_duplicate_groups(texts, exact=exact) for exact in (True, False))
    assert np.array_equal(exact, every_pair)
    assert not (together(quick) & ~together(exact)).any()
    assert quick.max() - exact.max() <= 2


def test_the_groups_of_the_clean_weibo_split_do_not_move(real_data):
    real_data("weibo")
    sizes = np.bincount(near_duplicate_groups(data.load("weibo")["text"]))
    assert (len(sizes), sizes[sizes > 1].sum(), sizes.max()) == (2674, 860, 29)
