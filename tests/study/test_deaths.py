import random
from concurrent.futures import BrokenExecutor
from types import SimpleNamespace

import pytest

from elmbench.cli.compose import compose_config
from elmbench.driver import load_study
from elmbench.study.progress import Progress
from elmbench.study.runner import DIED, MOST_DEATHS, run_with_retries
from elmbench.study.workers import Outcome, Task

[CASE] = load_study(compose_config(["dataset=iris"])).cases
TASKS = [Task(CASE, split, tuple(CASE.models)) for split in CASE.splits]


def outcomes(is_deadly, rng):
    """What becomes of each split and model in a pool that ends its tasks out of order."""

    def run(tasks):
        queue = list(tasks)
        while queue:
            task = queue.pop(rng.randrange(min(len(queue), 3)))
            if any(is_deadly(task.split, name) for name in task.models):
                raise BrokenExecutor
            yield task, Outcome(dict.fromkeys(task.models, "fitted"))

    pool = SimpleNamespace(most_under_way=3, run=run, stop=lambda: None)
    finished = list(run_with_retries(pool, TASKS, Progress()))
    assert sorted(map(id, TASKS)) == sorted(id(task) for task, _ in finished)
    return {(task.split, name): fit for task, outcome in finished for name, fit in outcome.fits.items()}


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_deadly_fits_are_blamed(seed):
    rng = random.Random(seed)
    deadly = {(rng.choice(CASE.splits), name) for name in rng.sample(list(CASE.models), 4)}
    found = outcomes(lambda split, name: (split, name) in deadly, rng)
    assert {fit for fit, outcome in found.items() if outcome == DIED} == deadly
    assert len(found) == 25 * 12


def test_a_model_that_kills_every_worker_is_given_up():
    found = list(outcomes(lambda split, name: name == "geelm", random.Random(0)).values())
    assert (found.count(DIED), found.count("fitted")) == (MOST_DEATHS, 25 * 11)
