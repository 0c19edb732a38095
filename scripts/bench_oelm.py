"""Times the certified OELM solver against a ridge fit and against the paper's iteration, on one thread."""

import argparse
import timeit
from collections.abc import Callable

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from elmbench.cli.compose import compose_config
from elmbench.core.arrays import Matrix
from elmbench.core.layers.random import orthogonal_elm_layer
from elmbench.core.solvers.procrustes import (
    default_layer_size,
    iterate_spectrum,
    orthonormality_error,
    polar,
    solve_spectrum,
)
from elmbench.core.solvers.procrustes_spectrum import layer_spectrum
from elmbench.core.training import indicators
from elmbench.data.encoder import prepare
from elmbench.data.load import iterate_datasets
from elmbench.study.plan import plan_cases
from elmbench.study.records import Case

SAME_LOSS = 1e-6  # of ‖Y‖²
COLUMNS = (
    "Case",
    "N × L",
    "Gap",
    "max abs(WᵀW − I)",
    "Fit, ms",
    "Fit ÷ ridge",
    "Solve, ms",
    "Solve ÷ ridge",
    "Steps",
    "Iteration in the row space ÷ solve",
    "Iteration as published ÷ solve",
)
LEGEND = f"""
A fit builds the layer and solves; a solve starts from H. Ridge is one Cholesky factorisation of HHᵀ + I.
The gap is a share of ‖Y‖². The paper's iteration takes these steps to come within {SAME_LOSS:g} of the optimum.
Its time in the row space of H is measured. Its time as published, with an L×L SVD, is an estimate: the steps
times one such step, timed on the dataset's smallest case. "≥" marks a lower bound: the time cap came first."""


def ridge(hidden: Matrix, targets: Matrix) -> Matrix:
    """For a layer with more units than rows."""
    kernel = hidden @ hidden.T
    kernel.flat[:: len(kernel) + 1] += 1.0
    factor = linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    return hidden.T @ linalg.cho_solve(factor, targets, check_finite=False)


def fastest(*jobs: Callable[[], object]) -> list[float]:
    """Each job's best of seven. They take turns, so a drift in speed hits all alike."""
    return np.min([[timeit.timeit(job, number=1) for job in jobs] for _ in range(7)], axis=0).tolist()


def published_step(hidden: Matrix, targets: Matrix) -> Matrix:
    """The first one, from the identity."""
    return polar(hidden.T @ np.hstack([targets, hidden[:, targets.shape[1] :]]))


def measure(case: Case, cap: float, step_seconds: dict[str, float]) -> list[str]:
    split, n_classes = case.splits[0], len(case.dataset.classes)
    features = prepare(case.dataset, split, case.settings.scale)[0]
    targets = indicators(case.dataset.labels[split.train], n_classes)

    def build_layer() -> Matrix:
        n_hidden = default_layer_size(features.shape[1], n_classes)
        return orthogonal_elm_layer(
            features.shape[1], n_hidden, "sigmoid", np.random.default_rng(0)
        ).transform(features)

    hidden = build_layer()
    fit_time, ridge_fit_time, solve_time, ridge_solve_time = fastest(
        lambda: solve_spectrum(layer_spectrum(build_layer(), targets)),
        lambda: ridge(build_layer(), targets),
        lambda: solve_spectrum(layer_spectrum(hidden, targets)),
        lambda: ridge(hidden, targets),
    )
    fit = solve_spectrum(layer_spectrum(hidden, targets))
    iteration = iterate_spectrum(fit.spectrum, max_steps=10**9, max_seconds=cap, tolerance=SAME_LOSS)
    name = case.dataset.name
    if name not in step_seconds:
        step_seconds[name] = timeit.timeit(lambda: published_step(hidden, targets), number=1)
    bound = "" if iteration.stopped == "optimal" else "≥ "
    return [
        case.name,
        f"{hidden.shape[0]} × {hidden.shape[1]}",
        f"{fit.gap:.0e}",
        f"{orthonormality_error(fit.completed(np.random.default_rng(0))):.0e}",
        f"{1000 * fit_time:.1f}",
        f"{fit_time / ridge_fit_time:.1f}×",
        f"{1000 * solve_time:.1f}",
        f"{solve_time / ridge_solve_time:.1f}×",
        f"{bound}{len(iteration.losses):,}",
        f"{bound}{iteration.elapsed[-1] / solve_time:,.0f}×",
        f"{bound}{len(iteration.losses) * step_seconds[name] / solve_time:,.0f}×",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", default="data", help="the image sets; without them Optdigits runs alone"
    )
    parser.add_argument("--cap", type=float, default=5.0, help="the seconds that each iteration may take")
    arguments = parser.parse_args()
    config = compose_config(["experiment=oelm", "cv.train_per_class=[2,8]", "cv.repeats=1", "offline=true"])
    config.data_dir = arguments.data_dir
    datasets = list(iterate_datasets(config, False, absent := {}))

    print(f"| {' | '.join(COLUMNS)} |\n|---|{'---:|' * (len(COLUMNS) - 1)}")
    step_seconds: dict[str, float] = {}
    with threadpool_limits(1):
        for case in plan_cases(config, datasets):
            print(f"| {' | '.join(measure(case, arguments.cap, step_seconds))} |", flush=True)
    print(LEGEND)
    if absent:
        print(f"Not found in {arguments.data_dir}: {', '.join(absent)}.")


if __name__ == "__main__":
    main()
