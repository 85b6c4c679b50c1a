"""Groups of texts that repeat one another, word for word or nearly."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer


def near_duplicate_groups(texts: Iterable[str], threshold: float = 0.5) -> np.ndarray:
    """One group number for each text, (n,), numbered by first appearance."""
    texts = list(texts)
    if not any(len(text.strip()) >= 3 for text in texts):
        return np.arange(len(texts))
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(texts)
    links = sparse.vstack(
        [
            vectors[start : start + 500] @ vectors.T > threshold
            for start in range(0, len(texts), 500)
        ]
    )
    return pd.factorize(connected_components(links, directed=False)[1])[0]
