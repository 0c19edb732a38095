"""Columns of text, from the reader to a saved model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from elmbench import AdaptiveELMClassifier, ELMClassifier, compare, load_dataset
from elmbench.data import texts
from elmbench.data.encoder import SPARSE, TABLE, prepare
from elmbench.data.frames import dataset_from_arrays
from elmbench.data.texts import NO_TERM, Vocabulary
from elmbench.data.words import words_of
from elmbench.engine.splits import Split
from elmbench.settings.config import Config, DataOptions
from elmbench.study.protocols import units_of, without_copied_tests
from elmbench.winner import load_model, refit
from tests.lab import Lab

# The first two words decide the label. In Hindi and Tamil they differ only in a combining mark.
WORDS = {
    "English": "broken lovely the box lid came on monday with tape and string",
    "Hindi": "दिल दाल यह घर पानी आज कल बहुत किताब सड़क लेकिन और",
    "Tamil": "பல் பால் இது வீடு நீர் இன்று நாளை மிகவும் புத்தகம் சாலை ஆனால் மற்றும்",
    "Russian": "плохо хорошо это дом вода сегодня завтра очень книга дорога но и",
    "Chinese": "损坏 可爱 这个 盒子 盖子 星期 胶带 绳子 今天 明天 但是 非常",
}
QUICK = {"cv": {"repeats": 1, "folds": 3, "resamples": 50}, "cache": False, "n_jobs": 1, "verbose": False}


def reviews(n_rows, seed=0, language="English"):
    rng, words = np.random.default_rng(seed), WORDS[language].split()
    labels, space = rng.integers(2, size=n_rows), "" if language == "Chinese" else " "
    cells = [space.join(rng.permutation([words[label], *rng.choice(words[2:], 6)])) for label in labels]
    return pd.DataFrame({"review": cells, "age": rng.uniform(20, 70, n_rows)}), labels


def kind_of(cells, name="entry", **options):
    frame = pd.DataFrame({name: cells, "x": np.random.default_rng(0).random(len(cells))})
    data = dataset_from_arrays(frame, np.arange(len(cells)) // 2 % 2, spec=DataOptions(**options))
    return {reading.name: reading.kind for reading in data.schema.features}.get(name, "dropped")


def filled(pattern, n_rows=120):
    """Fills the pattern with made-up words, and `{n}` with the row's number."""
    rng = np.random.default_rng(0)
    words = [["".join(rng.choice(list("aeiklmnorst"), 6)) for _ in range(3)] for _ in range(n_rows)]
    return [pattern.format(*own, *map(str.title, own), n=row) for row, own in enumerate(words)]


@pytest.mark.parametrize(
    ("pattern", "name", "options", "expected"),
    [
        ("the {0} was {1}", "entry", {}, "text"),
        ("{0},{1},{2}", "entry", {}, "text"),
        ("Why The {3} Of {4} Fell In {5}", "entry", {}, "text"),
        ("{3} {4} Set {n}", "name", {}, "text"),
        ("{3} {4}", "entry", {}, "dropped"),
        ("{3}, Mrs. {4} van {5}", "entry", {}, "dropped"),
        ("{0} {1} {2}", "guest_name", {}, "dropped"),
        ("{0} {1} {2}", "customer", {}, "dropped"),
        ("{0}.{1}@{2}.org", "entry", {}, "dropped"),
        ("https://{0}.org/{1}/{2}", "entry", {}, "dropped"),
        ("{0}-{1}-{2} A{n}", "entry", {}, "dropped"),
        ("{3} {4}", "entry", {"keep": ["entry"]}, "text"),
        ("the {0} was {1}", "entry", {"categorical": ["entry"]}, "category"),
    ],
)
def test_several_words_are_text_but_people_addresses_and_codes_are_not(pattern, name, options, expected):
    assert kind_of(filled(pattern), name, **options) == expected


def test_a_category_of_several_words_is_text_only_with_many_values_and_an_id_that_repeats_never_is():
    assert kind_of(filled("the {0} was {1}", 15) * 8) == "category"
    assert kind_of(filled("the {0} was {1}", 101) * 6) == "text"
    assert kind_of(pd.Categorical(filled("the {0} was {1}", 101) * 6)) == "category"
    assert kind_of(filled("the {0} was {1}", 101) * 6, "device") == "dropped"


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("Don't STOP, ever_again!", "don t stop ever again"),
        ("यह किताब है।", "यह किताब है"),
        ("很好ok", "很 好 ok"),
    ],
)
def test_a_word_keeps_its_marks_and_a_script_without_spaces_gives_characters(cell, words):
    assert words_of(cell) == words


@pytest.mark.parametrize("language", WORDS)
def test_nothing_but_a_text_and_a_label_is_learnt_in_any_language(language):
    X, y = reviews(90, language=language)
    assert compare(X[["review"]], y, ["ridge"], **QUICK).summary.corrected[0] > 95


def test_the_block_is_the_tf_idf_of_the_training_rows_alone():
    X, y = reviews(60)
    X.loc[40:, "review"] += " unseen unseen"
    X.loc[[58, 59], "review"] = [None, "only strange words here"]
    train, test = prepare(dataset_from_arrays(X, y), Split(0, 0, np.arange(40), np.arange(40, 60)), TABLE)
    plain = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(X.review[:40])
    halves = [0.5 if " " in term else 1 for term in plain.get_feature_names_out()]
    expected = normalize(plain.transform(X.review.fillna("")).toarray() * halves)
    found = np.vstack([train.toarray(), test.toarray()])
    assert_array_equal(found[:, 0], X.age)
    assert_array_equal(found[:, 1], np.arange(60) >= 58)
    assert_allclose(found[:, 2 : 2 + len(halves)], expected)
    assert not found[:, 2 + len(halves) :].any()


def test_the_components_are_those_of_the_exact_svd_on_one_scale(monkeypatch):
    monkeypatch.setattr(texts, "N_COMPONENTS", 3)
    cells = list(reviews(12)[0].review)
    exact = TruncatedSVD(3, algorithm="arpack").fit_transform(Vocabulary.fit(cells, False).transform(cells))
    exact -= exact.mean(axis=0)
    exact *= np.sqrt(texts.COMPONENTS_VARIANCE / exact.var(axis=0).sum())
    assert_allclose(np.abs(Vocabulary.fit(cells, True).transform(cells)), np.abs(exact), atol=1e-8)


@pytest.mark.parametrize("reduces", [False, True])
def test_texts_that_share_no_word_all_look_alike(reduces):
    vocabulary = Vocabulary.fit(["a b", "c d", ""], reduces)
    rows = vocabulary.transform(["a b", "e"])
    assert list(vocabulary.terms) == [NO_TERM] and abs(rows[[0]] - rows[[1]]).sum() == 0


@pytest.mark.parametrize("columns", [["review"], ["review", "age"]])
def test_a_repeated_text_stays_in_one_fold_whatever_its_case_and_its_other_columns(columns):
    X, y = reviews(80)
    again = X[:50].assign(review=X.review[:50].str.upper() + "!", age=X.age[:50] + 1)
    data = dataset_from_arrays(pd.concat([X, again], ignore_index=True)[columns], np.r_[y, y[:50]])
    assert_array_equal(units_of(data, Config()), np.r_[:80, :50])
    given = Split(0, 0, np.arange(80, 130), np.arange(80))
    assert_array_equal(without_copied_tests(data, given, []).test, np.arange(50, 80))


def test_gaps_stock_phrases_and_the_values_of_a_category_are_no_copies():
    X, y = reviews(120)
    X.loc[:14, "review"], X.loc[15:29, "review"] = "nothing to add", None
    assert dataset_from_arrays(X, y).units().max() == 119
    toppings = X.assign(review=np.tile(X.review[30:60], 4))
    data = dataset_from_arrays(toppings, np.sin(X.age))
    assert data.texts.n_columns == 1 and data.units().max() == 119


def test_a_refitted_model_calibrates_without_the_copies_that_a_row_counter_hides():
    rng = np.random.default_rng(0)
    rows, y = np.tile(rng.normal(size=(60, 8)), (3, 1)), np.tile(rng.integers(2, size=60), 3)
    X = pd.DataFrame(rows).add_prefix("x").assign(ticket=5000 + 7 * rng.permutation(180))
    model = refit(dataset_from_arrays(X, y), ELMClassifier(random_state=0))
    assert model.predict_proba(X).max(axis=1).mean() < 0.7  # the labels are noise


def test_saved_models_of_each_kind_read_new_text_and_can_be_fitted_again(tmp_path):
    (X, y), (new, truth) = reviews(120), reviews(40, seed=1)
    result = compare(X, y, ["adaptive_elm", "ridge", "relm"], **QUICK, grid={"c": [1], "width": [1]})
    result.report(tmp_path)
    for name, scale in ("adaptive_elm", TABLE), ("ridge", SPARSE), ("relm", "standard"):
        model = load_model(tmp_path, name)
        encoded = model["encoder"].transform(new)
        assert (
            model["encoder"].scale == scale
            and len(model["encoder"].get_feature_names_out()) == encoded.shape[1]
        )
        assert min(model.score(new, truth), clone(model).fit(X[:80], y[:80]).score(new, truth)) > 0.85
        assert_allclose(model.predict_proba(new[3:4]), model.predict_proba(new)[3:4], atol=1e-6)
    new.loc[0, "review"] = "völlig andere Wörter"
    new.to_csv(tmp_path / "new.csv", index=False)
    Lab(tmp_path).run("predict", ".", "new.csv", "model=adaptive_elm")
    written = pd.read_csv(tmp_path / "predictions.csv")
    assert_allclose(
        written.probability_1, load_model(tmp_path, "adaptive_elm").predict_proba(new)[:, 1], atol=1e-6
    )
    assert list(written.note.fillna("")) == ["no known word: review"] + [""] * 39


def test_a_test_file_and_plain_arrays_get_their_text_too(tmp_path, load):
    for name, seed in ("train", 0), ("test", 1):
        X, y = reviews(60, seed)
        X.assign(label=y).to_csv(tmp_path / f"{name}.csv", index=False)
    data = load(tmp_path / "train.csv", test=str(tmp_path / "test.csv"))
    assert data.texts.words(data.features[data.test_rows]) == [list(X.review)]
    arrays = load_dataset(tmp_path / "test.csv")[0]
    assert_allclose(arrays[:, 0], X.age)
    assert np.linalg.matrix_rank(arrays) > 30


def test_the_adaptive_estimator_reads_a_frames_text_as_one_feature():
    (X, y), (new, truth) = reviews(120), reviews(40, seed=1)
    X["shop"], new["shop"] = np.resize(list("abc"), 120), "b"
    model = AdaptiveELMClassifier(random_state=0).fit(X, y)
    assert model.score(new, truth) > 0.95
    assert model.n_features_in_ == len(model.relevance_) == 3 and model.relevance_[0] > 0.9
