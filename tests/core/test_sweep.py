import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmbench.core.solvers import basis
from elmbench.core.solvers.family import family_outputs
from elmbench.core.solvers.low_rank import low_rank_outputs
from elmbench.core.solvers.pencils import Pencil
from elmbench.core.solvers.sweep import choose_strategy, sweep, winners
from elmbench.core.solvers.system import System, grid_points
from elmbench.core.training import contrasts
from tests.samples import solve_point, training_set, variant_system

AXES = np.array(list(itertools.product([1e-3, 0.1, 10, 1e3], [1e-3, 0.1, 10, 1e3], [0.1, 0.5, 0.9])))
GRID = grid_points(*AXES.T)
PAPER_GRID = grid_points(
    *np.array(list(itertools.product(*[np.logspace(-3, 3, 7)] * 2, np.arange(1, 10) / 10))).T
)
STRATEGIES = ["direct", "pencils", "basis"]
SHAPES = {
    "long": (400, 120, 8, 3),
    "square": (130, 130, 6, 2),
    "rank-deficient": (300, 150, 1, 2),
    "many classes": (200, 60, 5, 9),
}


def refitted(variant, train, test_hidden, r):
    system = variant_system(variant, train, r)
    cross = train.moments.class_sums @ contrasts(train.labels.max() + 1)
    return np.array([(test_hidden @ solve_point(system, cross, *point)).T for point in AXES])


def gathered(parts, shape):
    outputs = np.full(shape, np.nan)
    for points, part in parts:
        assert np.isnan(outputs[points]).all()
        outputs[points] = part
    return outputs


def unit(outputs):
    return outputs / np.linalg.norm(outputs, axis=(1, 2), keepdims=True)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("variant", ["relm", "mcvelm", "geelm"])
def test_every_strategy_gives_the_outputs_of_refitting(shape, strategy, variant):
    train, test_hidden = training_set(*SHAPES[shape])
    expected = refitted(variant, train, test_hidden, 0.01)
    cross = train.moments.class_sums @ contrasts(SHAPES[shape][3])
    parts = sweep(variant_system(variant, train, 0.01), cross, test_hidden, GRID.a, GRID.b, strategy)
    errors = gathered(parts, expected.shape) * GRID.scale[:, None, None] - expected
    assert (np.linalg.norm(errors, axis=(1, 2)) < 1e-3 * np.linalg.norm(expected, axis=(1, 2))).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_shared_family_gives_each_members_outputs(shape, strategy):
    weights = np.random.default_rng(0).uniform(0.5, 2, SHAPES[shape][0])
    train, test_hidden = training_set(*SHAPES[shape], weights=weights)
    parts = list(family_outputs(train.moments, test_hidden, GRID, [0.01, 1.0], strategy))
    for member in [("elm", None), ("relm", None), *itertools.product(["mvelm", "mcvelm"], [0.01, 1.0])]:
        expected = refitted(member[0], train, test_hidden, member[1])
        outputs = gathered([part[1:] for part in parts if part[0] == member], expected.shape)
        assert_allclose(unit(outputs), unit(expected), atol=2e-4)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_shared_family_serves_the_base_models_too(strategy):
    train, test_hidden = training_set(*SHAPES["long"])
    sizes, cross = np.logspace(-3, 3, 7), train.moments.class_sums @ contrasts(3)
    parts = list(family_outputs(train.moments, test_hidden, grid_points(sizes, 0, 1), [0.01], strategy))
    for member in [("relm", None), ("mvelm", 0.01), ("mcvelm", 0.01)]:
        system = variant_system(member[0], train, 0.01)
        expected = np.array([(test_hidden @ solve_point(system, cross, c, 0, 1)).T for c in sizes])
        outputs = gathered([part[1:] for part in parts if part[0] == member], expected.shape)
        assert_allclose(unit(outputs), unit(expected), atol=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_basis_alone_solves_every_point_within_its_bound_from_few_factorisations(seed, monkeypatch):
    train, _ = training_set(500, 300, 6, 2 + seed % 2, seed)
    system = variant_system("drelm", train, 0.01)
    cross = train.moments.class_sums @ contrasts(2 + seed % 2)
    factorised, factorise = [], System.factorise
    monkeypatch.setattr(System, "factorise", lambda *args: factorised.append(args) or factorise(*args))
    parts = basis.basis_outputs(system, cross, np.eye(300), GRID.a, GRID.b)
    solutions = gathered(parts, (len(GRID), cross.shape[1], 300))
    assert len(factorised) < len(GRID) / 2
    assert relative_errors(system, cross, solutions).max() <= basis.TOLERANCE


def relative_errors(system, cross, solutions):
    """Returns each point's error in the norm of its matrix, beside an LU solve. It is NaN for a point left out."""
    errors = []
    for a, b, solution in zip(GRID.a, GRID.b, solutions, strict=True):
        matrix = system.gram + a * np.diag(system.diagonal) + b * system.penalise(np.eye(len(cross)))
        exact = np.linalg.solve(matrix, cross)
        error = solution.T - exact
        errors.append(np.sqrt(np.vdot(error, matrix @ error) / np.vdot(cross, exact)))
    return np.array(errors)


def solved_by(route, system, cross):
    parts = route(system, cross, np.eye(len(cross)), GRID.a, GRID.b)
    return gathered(parts, (len(GRID), *cross.T.shape))


@pytest.mark.parametrize(("seed", "variant"), list(enumerate(["relm", "mcvelm", "drelm", "geelm"])))
def test_a_layer_of_low_rank_is_solved_in_its_span_within_the_bound(seed, variant):
    train, _ = training_set(500, 300, 1 + seed % 2, 3, seed)
    system, cross = variant_system(variant, train, 0.01), train.moments.class_sums @ contrasts(3)
    assert relative_errors(system, cross, solved_by(low_rank_outputs, system, cross)).max() <= basis.TOLERANCE


@pytest.mark.parametrize("scale", [1.0, 0.0])
def test_the_span_is_not_tried_on_a_layer_of_high_rank_or_of_none(scale):
    train, _ = training_set(500, 300, 20, 2)
    system, cross = System(scale * train.moments.gram, None, 1.0), scale * train.moments.class_sums[:, :1]
    assert np.isnan(solved_by(low_rank_outputs, system, cross)).all()


def test_a_penalty_outside_the_span_sends_its_points_to_the_other_routes():
    train, _ = training_set(600, 400, 2)
    variances = np.random.default_rng(0).uniform(0, 1, 400)
    system, cross = System(train.moments.gram, np.diag(variances), 0.01), train.moments.class_sums
    errors = relative_errors(system, cross, solved_by(low_rank_outputs, system, cross))
    assert 0 < np.isnan(errors).mean() < 1
    assert np.nanmax(errors) <= basis.TOLERANCE
    assert relative_errors(system, cross, solved_by(sweep, system, cross)).max() <= basis.TOLERANCE


def test_the_shared_family_on_a_large_layer_of_low_rank_factorises_no_point(monkeypatch):
    train, test_hidden = training_set(600, 400, 2)
    expected = {name: refitted(name, train, test_hidden, 0.01) for name in ("relm", "mcvelm")}
    monkeypatch.delattr(System, "factorise")
    parts = list(family_outputs(train.moments, test_hidden, GRID, [0.01]))
    for member in [("relm", None), ("mcvelm", 0.01)]:
        outputs = gathered([part[1:] for part in parts if part[0] == member], expected[member[0]].shape)
        assert_allclose(unit(outputs), unit(expected[member[0]]), atol=2e-4)


@pytest.mark.parametrize("size", [2, 17, 200])
@pytest.mark.parametrize("order", "CF")
def test_a_pencil_solves_each_shifted_system(size, order):
    rng = np.random.default_rng(size)
    hidden, right, penalty = rng.normal(size=(size, size)), rng.normal(size=(size, 2)), 1 + rng.random(size)
    pencil = Pencil((hidden.T @ hidden).copy(order), penalty)
    [solution] = pencil.solve(pencil.forward(right), np.array([0.3]))
    expected = np.linalg.solve(hidden.T @ hidden + 0.3 * np.diag(penalty), right)
    assert_allclose(pencil.backward(solution.T), expected, atol=1e-10)


@pytest.mark.parametrize("spread", [1.0, 1e-9, 1e-15])
def test_new_vectors_become_orthonormal_however_dependent_they_are(spread):
    rng = np.random.default_rng(0)
    earlier = np.linalg.qr(rng.normal(size=(400, 20)))[0].T
    added = rng.normal(size=(60, 23)) @ np.vstack([earlier, rng.normal(size=(3, 400))])
    added += spread * rng.normal(size=added.shape)
    vectors = np.vstack([earlier, basis.orthonormalise(added.copy(), earlier)])
    assert_allclose(vectors @ vectors.T, np.eye(80), atol=1e-10)
    assert_allclose(added @ vectors.T @ vectors, added, atol=1e-10)


@pytest.mark.parametrize("order", [2, 4])
def test_the_basis_alone_solves_the_papers_grid_where_the_two_penalties_are_alike(order, monkeypatch):
    """With `D` a multiple of the identity, the derivatives in a and in b are the same vectors."""
    monkeypatch.setattr(basis, "derivative_order", lambda *sizes: order)
    train, _ = training_set(400, 250, 20)
    scale = train.moments.gram.diagonal() ** -0.5
    system = System(scale[:, None] * train.moments.gram * scale, None, 1.0)
    cross = scale[:, None] * train.moments.class_sums
    a, b = PAPER_GRID.a, PAPER_GRID.b
    solutions = gathered(basis.basis_outputs(system, cross, np.eye(250), a, b), (len(a), 3, 250))
    values, vectors = np.linalg.eigh(system.gram)
    exact = (cross.T @ vectors) / (values + (a + b)[:, None, None]) @ vectors.T
    assert_allclose(unit(solutions), unit(exact), atol=2e-4)


def test_points_that_a_full_basis_leaves_are_solved_directly(monkeypatch):
    monkeypatch.setattr(basis, "capacity", lambda *sizes: 10)
    train, test_hidden = training_set(200, 100)
    expected = refitted("relm", train, test_hidden, 0.01)
    cross = train.moments.class_sums @ contrasts(3)
    parts = sweep(variant_system("relm", train, 0.01), cross, test_hidden, GRID.a, GRID.b, "basis")
    assert_allclose(unit(gathered(parts, expected.shape)), unit(expected), atol=2e-4)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_point_that_cannot_be_factorised_is_left_out(strategy):
    system = System(np.diag(np.linspace(1, 2, 40)), -2 * np.eye(40), 1.0)
    b = np.array([0.1, 5.0, 0.2])
    outputs = gathered(sweep(system, np.ones((40, 1)), np.eye(40), 0 * b, b, strategy), (3, 1, 40))
    assert np.isnan(outputs[1]).all()
    assert_allclose(outputs[[0, 2], 0], 1 / (np.linspace(1, 2, 40) - b[[0, 2], None]), rtol=1e-3)


def test_the_cost_rule_follows_the_sizes_and_leaves_asymmetric_penalties_to_lu():
    grid = PAPER_GRID
    large, small = System(np.eye(1000), None, 1.0), System(np.eye(320), None, 1.0)
    assert choose_strategy(large, 2, 500, grid.a, grid.b) == "basis"
    assert choose_strategy(small, 39, 80, grid.a, grid.b) == "pencils"
    assert choose_strategy(large, 2, 500, grid.a[:2], grid.b[:2]) == "direct"
    assert choose_strategy(System(np.eye(320), np.tri(320), 1.0), 2, 500, grid.a, grid.b) == "direct"


def test_contrasts_pick_the_same_class_as_an_arg_max_ties_included():
    outputs = np.random.default_rng(0).integers(0, 4, (6, 5, 200)) * 1.0
    assert_array_equal(winners(outputs[:, 1:] - outputs[:, :1]), outputs.argmax(axis=1))
