from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from elmbench.core import arrays
from elmbench.core.layers import HiddenRows
from elmbench.core.layers.rbf import radial_layer
from elmbench.core.penalties import neighbours, sketch, training_set
from elmbench.core.penalties.training_set import TrainingSet
from tests.samples import blobs, moments


def radial(n_rows, n_features, n_classes=3, width=1.0, n_hidden=60):
    features, labels = blobs(n_rows, n_features, n_classes)
    layer = radial_layer(features, n_hidden, np.random.default_rng(0))
    return layer.at_width(width).transform(features), labels


def lattice():
    """Most distances tie, and two classes have fewer rows than neighbours."""
    rng = np.random.default_rng(0)
    return rng.integers(0, 3, (200, 6)) * 1.0, np.concatenate([rng.integers(0, 2, 196), [2, 2, 2, 3]])


def copies():
    hidden, labels = radial(240, 4)
    return hidden[np.random.default_rng(0).zipf(1.5, 240) % 240], labels


def outlier():
    """The other rows' distances are too small for float32 to resolve beside the outlier's."""
    hidden, labels = radial(200, 3)
    hidden[7] += 300
    return hidden, labels


PROBLEMS = {
    "one dimension": lambda: radial(300, 1),
    "few dimensions": lambda: radial(300, 3),
    "many dimensions": lambda: radial(200, 80),
    "narrow units": lambda: radial(200, 8, width=0.15),
    "wide units": lambda: radial(200, 8, width=100),
    "many small classes": lambda: radial(200, 5, n_classes=70),
    "one class": lambda: radial(100, 5, n_classes=1),
    "three rows": lambda: radial(3, 5, n_classes=2),
    "all rows equal": lambda: (np.ones((70, 6)), np.arange(70) % 2),
    "lattice": lattice,
    "copies": copies,
    "outlier": outlier,
}


def full_search(hidden, labels, own_class, count=5):
    """The adjacency matrix from every distance, compared to seven digits, with ties to the earlier row."""
    distances = cdist(hidden, hidden, "sqeuclidean").astype(np.float32)
    distances[distances < 1e-12 * ((hidden - hidden.mean(axis=0)) ** 2).sum(axis=1).max()] = 0
    allowed = ((labels[:, None] == labels) == own_class) & ~np.eye(len(labels), dtype=bool)
    order = np.argsort(np.where(allowed, distances, np.inf), axis=1, kind="stable")
    edges = np.zeros_like(allowed)
    np.put_along_axis(edges, order[:, :count], True, axis=1)
    edges &= allowed
    return edges | edges.T


def search_on(hidden, labels, n_components, count=5):
    components = sketch.leading_components(hidden.T @ hidden, n_components) if n_components else None
    return neighbours.NeighbourSearch(
        hidden, labels, sketch.sketch(hidden, hidden.mean(axis=0), components), count
    )


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("n_components", "count"), [(None, 5), (2, 5), (20, 1), (20, 12)])
def test_the_search_finds_the_graph_of_a_full_search(problem, n_components, count, monkeypatch):
    monkeypatch.setattr(neighbours, "LEAF_ROWS", 16)
    hidden, labels = PROBLEMS[problem]()
    search = search_on(hidden, labels, n_components and min(n_components, hidden.shape[1]), count)
    for own_class in (True, False):
        edges = training_set.graph_laplacian(search.nearest(own_class)).toarray() < 0
        assert_array_equal(edges, full_search(hidden, labels, own_class, count))


@pytest.mark.parametrize("most_kept", [1000, 10**6])
@pytest.mark.parametrize("problem", ["lattice", "copies", "many small classes", "narrow units"])
def test_threads_and_kept_products_leave_the_graph_as_it_is(problem, most_kept, monkeypatch):
    monkeypatch.setattr(neighbours, "LEAF_ROWS", 10)
    monkeypatch.setattr(neighbours, "LONG_SKETCH", 0)
    monkeypatch.setattr(neighbours, "MOST_KEPT", most_kept)
    hidden, labels = PROBLEMS[problem]()
    with ThreadPoolExecutor(2) as threads:
        for own_class in (True, False):
            nearest = search_on(hidden, labels, None).nearest(own_class, threads.map)
            assert_array_equal(
                training_set.graph_laplacian(nearest).toarray() < 0, full_search(hidden, labels, own_class)
            )


@pytest.mark.parametrize("pair_cost", [0, 10**6])
@pytest.mark.parametrize("problem", ["lattice", "copies", "many small classes"])
def test_exact_distances_by_pairs_and_by_blocks_give_the_same_graph(problem, pair_cost, monkeypatch):
    monkeypatch.setattr(neighbours, "LEAF_ROWS", 16)
    monkeypatch.setattr(neighbours, "PAIR_COST", pair_cost)
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 2000)
    hidden, labels = PROBLEMS[problem]()
    for own_class in (True, False):
        edges = training_set.graph_laplacian(search_on(hidden, labels, 2).nearest(own_class)).toarray() < 0
        assert_array_equal(edges, full_search(hidden, labels, own_class))


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("n_components", [None, 2])
def test_the_sketch_bounds_every_distance_from_both_sides(problem, n_components):
    hidden, labels = PROBLEMS[problem]()
    made, rows = search_on(hidden, labels, n_components).sketch, np.arange(len(hidden))
    lower, distances = made.multipliers(rows) @ made.rows.T, cdist(hidden, hidden, "sqeuclidean")
    assert (lower <= distances).all()
    assert (distances <= lower + made.widths(rows[:, None], rows)).all()


@pytest.mark.parametrize("on_demand", [False, True])
def test_a_training_set_chooses_a_short_sketch_and_gives_the_scatters_of_a_full_search(
    on_demand, monkeypatch
):
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 100_000)
    features, labels = blobs(1100, 3)
    layer = radial_layer(features, 300, np.random.default_rng(0))
    hidden = layer.transform(features)
    rows = HiddenRows(layer, features, np.arange(1100)) if on_demand else hidden
    train = TrainingSet(rows, labels, moments(hidden, labels, 3))
    assert sketch.cheapest_sketch(rows, train.moments.gram, 5).rows.shape[1] < 60
    for own_class, scatter in [(True, train.own_class_scatter), (False, train.other_class_scatter)]:
        first, second = np.nonzero(np.triu(full_search(hidden, labels, own_class)))
        differences = hidden[first] - hidden[second]
        assert_allclose(scatter, differences.T @ differences, atol=1e-9)


def test_the_work_is_far_from_quadratic_on_data_with_few_dimensions(monkeypatch):
    monkeypatch.setattr(neighbours, "LEAF_ROWS", 32)
    visits, decide = [], neighbours.NeighbourSearch._decide
    monkeypatch.setattr(
        neighbours.NeighbourSearch, "_decide", lambda *args: visits.append(args[2].n_visited) or decide(*args)
    )
    totals = []
    for n_rows in (2000, 8000):
        visits.clear()
        search_on(*radial(n_rows, 2, n_classes=2, n_hidden=30), 12).nearest(own_class=True)
        totals.append(sum(visits))
    assert totals[1] < 6 * totals[0]  # a full search would take 16 times as many
