"""What the models get of a text: the TF-IDF weights of its words and pairs of words, learnt on training rows.

A dataset's matrix holds a key for each text, which is a hash of its words. So rows are split, hashed and compared as
any others are, and `Texts` gives the words back.
"""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import Matrix, Vector

N_TERMS = 20_000  # the columns of a text's block. Their number is fixed, so a model's layout suits any rows.
N_COMPONENTS = 100  # that stand for the block, where a model takes no sparse matrix
COMPONENTS_VARIANCE = 10.0  # of them all together: they weigh as much as ten standardised numbers
PAIR_WEIGHT = 0.5  # pairs are rare, so at their full weight they would drown the words that two texts share
NO_TERM = "(no known word)"  # the term of a gap, and of a text that has none of the others


def key_of(words: str) -> float:
    """Returns a number between 0 and 1 that depends on these words alone. It can't pass for a row counter."""
    digest = hashlib.blake2b(words.encode(errors="replace"), digest_size=6).digest()
    return (int.from_bytes(digest) + 0.5) / 2**48


@dataclass(frozen=True, eq=False)
class Texts:
    """The texts of some rows, whose last `n_columns` columns hold their keys."""

    n_columns: int = 0
    by_key: dict[float, str] = field(default_factory=dict)  # the words, in lower case and between spaces

    def split(self, rows: Matrix) -> tuple[Matrix, Matrix]:
        """Returns the columns of numbers and codes, and those of keys."""
        return rows[:, : rows.shape[1] - self.n_columns], rows[:, rows.shape[1] - self.n_columns :]

    def words(self, rows: Matrix) -> list[list[str]]:
        """Returns the rows' texts, column by column. A gap has no words."""
        return [
            [self.by_key[key] if key > 0 else "" for key in keys] for keys in self.split(rows)[1].T.tolist()
        ]


NO_TEXTS = Texts()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What the training rows say about one column of text. It holds only arrays, which are quick to save."""

    terms: NDArray[np.str_]  # `NO_TERM`, then the commonest words and pairs among those that two rows have
    rarities: Vector  # their inverse document frequencies, times `PAIR_WEIGHT` for a pair
    components: Matrix | None = None  # of a truncated SVD, shape (n_terms, n_components)
    centre: Vector | float = 0.0  # of the training rows along those

    @classmethod
    def fit(cls, texts: list[str], reduces: bool) -> Self:
        """With `reduces`, it will give a few dense components in the place of the sparse block."""
        try:
            learnt = _vectoriser(min_df=2, max_features=N_TERMS - 1).fit(texts)
            terms = learnt.get_feature_names_out()
            rarities = learnt.idf_ * [PAIR_WEIGHT if " " in term else 1.0 for term in terms]
        except ValueError:  # no word is in two rows
            terms, rarities = [], []
        whole = cls(np.array([NO_TERM, *terms], str), np.array([1.0, *rarities]))
        return whole._reduced(texts) if reduces else whole

    def transform(self, texts: list[str]) -> Any:
        """Returns a sparse block of `N_TERMS` columns, or else the components."""
        weights = self._weights(texts)
        if self.components is not None:
            return weights @ self.components - self.centre
        weights.resize(len(texts), N_TERMS)
        return weights

    def are_foreign(self, texts: list[str]) -> list[bool]:
        """Tells of each text whether it has words, and none that training knew."""
        known = set(self.terms.tolist())
        return [bool(text) and known.isdisjoint(text.split()) for text in texts]

    def names(self) -> list[str]:
        """Names the columns that `transform` gives."""
        if self.components is not None:
            return [f"component {number + 1}" for number in range(self.components.shape[1])]
        return [
            *self.terms.tolist(),
            *(f"(unused {number + 1})" for number in range(len(self.terms), N_TERMS)),
        ]

    def _weights(self, texts: list[str]) -> sparse.csr_array:
        """Returns a column for each term. Every row has length 1."""
        vectoriser = _vectoriser(vocabulary=self.terms.tolist())
        vectoriser.idf_ = self.rarities
        weights = sparse.csr_array(vectoriser.transform(texts))
        is_blank = np.diff(weights.indptr)[:, None] == 0
        return sparse.hstack([sparse.csr_array(is_blank), weights[:, 1:]], "csr")

    def _reduced(self, texts: list[str]) -> Self:
        """The components share one scale, since standardising each would make the last as loud as the first."""
        from sklearn.utils.extmath import randomized_svd

        weights = self._weights(texts)
        components = randomized_svd(weights, min(N_COMPONENTS, *weights.shape), n_iter=4, random_state=0)[2].T
        places = weights @ components
        scale = np.sqrt(COMPONENTS_VARIANCE / max(places.var(axis=0).sum(), 1e-6))
        return type(self)(self.terms, self.rarities, scale * components, scale * places.mean(axis=0))


def _vectoriser(**arguments: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # a worker on other data needs none of it

    return TfidfVectorizer(
        token_pattern=r"\S+", lowercase=False, ngram_range=(1, 2), sublinear_tf=True, **arguments
    )
