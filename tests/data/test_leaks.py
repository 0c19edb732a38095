import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from elmbench.data.frames import dataset_from_arrays
from elmbench.engine.copies import first_copies
from elmbench.settings.config import DataOptions

N = 600
ROW = np.arange(N)
RANDOM = np.random.default_rng(0)
NOISE, JITTER = RANDOM.normal(size=N), RANDOM.random(N)
CLASSES = RANDOM.integers(0, 2, N)
AMOUNT = RANDOM.gamma(2, 50, N).round(2)
CLAIM = AMOUNT * (JITTER > 0.8)


def read(column, label, n_rows=N, **settings):
    frame = pd.DataFrame({"noise": NOISE, "suspect": column, "y": label})[:n_rows]
    return dataset_from_arrays(frame, "y", spec=DataOptions(**settings))


def flipped(n_rows):
    return CLASSES ^ (n_rows > ROW)


LEAKS = {
    "a score": (0.9 * CLASSES + 0.1 * JITTER, CLASSES),
    "a score with two slips": (0.9 * flipped(2) + 0.1 * JITTER, CLASSES),
    "a flag with two slips": (flipped(2), CLASSES),
    "a finer category": (np.array([*"pqrs"])[2 * CLASSES + ROW % 2], CLASSES),
    "filled for one class": (np.where(CLASSES, AMOUNT, np.nan), CLASSES),
    "bands of a number": (AMOUNT.round(-1), np.digitize(AMOUNT.round(-1), [45, 95, 145])),
    "a rare class": (JITTER + 5 * (ROW < 12), ROW < 12),
    "the amount in most rows": (np.where(JITTER < 0.6, AMOUNT, AMOUNT + 9), AMOUNT),
    "the amount where there is one": (np.where(ROW % 2, AMOUNT, CLAIM), CLAIM),
}
HONEST = {
    "a good score": (CLASSES + NOISE / 4, CLASSES),
    "a flag with six slips": (flipped(6), CLASSES),
    "noise beside a rare class": (JITTER, ROW < 4),
    "one class of three": (JITTER + (ROW % 3 == 0), ROW % 3),
    "gaps that hint": (np.where(flipped(30), AMOUNT, np.nan), CLASSES),
    "close to the amount": (AMOUNT + NOISE, AMOUNT),
    "the amount in some rows": (np.where(JITTER < 0.4, AMOUNT, AMOUNT + 9), AMOUNT),
    "equal only at zero": (np.roll(CLAIM, 1), CLAIM),
}


@pytest.mark.parametrize(("column", "label"), LEAKS.values(), ids=LEAKS)
def test_a_column_that_gives_the_label_away_needs_a_choice(column, label, refusal):
    assert "ignore=['suspect'] to leave that out, or keep=['suspect']" in refusal(read, column, label)
    assert read(column, label, keep=["suspect"]).features.shape == (N, 2)
    assert read(column, label, ignore=["suspect"]).features.shape == (N, 1)


@pytest.mark.parametrize(("column", "label"), HONEST.values(), ids=HONEST)
def test_a_column_that_is_only_good_is_kept(column, label):
    assert read(column, label).features.shape == (N, 2)


def test_fewer_than_fifty_rows_are_too_few_to_tell(refusal):
    assert read(*LEAKS["a score"], n_rows=49).features.shape == (49, 2)
    assert "gives the label away alone" in refusal(read, *LEAKS["a score"], n_rows=50)


def test_a_pixel_may_give_the_label_away():
    images = RANDOM.random((N, 2, 2)) + CLASSES[:, None, None]
    assert dataset_from_arrays(images, CLASSES).features.shape == (N, 4)


@pytest.mark.parametrize("other", ["instant", "patient"])
def test_copies_and_the_rows_of_one_person_dont_make_noise_a_leak(other, refusal):
    source = ROW % 150
    frame = pd.DataFrame({"weight": NOISE[source], "height": AMOUNT[source], "y": CLASSES[source]})
    frame = (
        frame.assign(instant=ROW + 5001) if other == "instant" else frame.assign(patient=source, pulse=JITTER)
    )
    assert dataset_from_arrays(frame, "y").features.shape == (N, 3)
    leaky = frame.assign(score=frame.y + JITTER[source] / 2)
    assert "ignore=['score']" in refusal(dataset_from_arrays, leaky, "y")


@pytest.mark.parametrize("counter", [ROW + 1400, 9000 - ROW, ROW * 3 // 2 - 5000])
@pytest.mark.parametrize("label", [ROW // 100, NOISE.cumsum()], ids=["classes", "numbers"])
def test_a_counter_that_predicts_the_label_needs_a_choice_in_any_order(counter, label, refusal):
    order = np.argsort(JITTER)
    assert '"order=suspect"' in refusal(read, counter[order], label[order])
    assert read(counter[order], label[order], order="suspect").features.shape == (N, 1)
    assert read(counter, label[order]).features.shape == (N, 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_whole_numbers_that_never_repeat_hide_no_copies(form):
    copied = np.column_stack([NOISE, AMOUNT])[ROW % 200]
    counters = np.column_stack([ROW, np.where(ROW == 7, np.nan, ROW**2)])
    assert_array_equal(first_copies(form(np.hstack([copied, counters])), CLASSES[ROW % 200]), ROW % 200)
    # A measurement tells rows apart, and rows that share only a few categories are no copies.
    for features in ([*copied.T, JITTER], [ROW, ROW % 3, CLASSES], [ROW], [ROW, 0 * ROW]):
        assert_array_equal(first_copies(form(np.column_stack(features)), flipped(301)), ROW)
