"""The policy on threads, under each kind of BLAS."""

import signal
import sys
import threading
import time
from contextlib import ExitStack

import pytest
from numpy.testing import assert_allclose
from threadpoolctl import ThreadpoolController

from elmbench import ELMClassifierCV
from elmbench.core import threads
from tests.samples import blobs

BLOCKS = [slice(start, start + 1) for start in range(8)]


class PerThreadBlas(threading.local):
    """Like MKL or OpenMP's OpenBLAS: each thread starts with two threads of its own, whatever the others set."""

    num_threads = 2

    @property
    def lib_controllers(self):
        return [self]

    def limit(self, limits):
        restore = ExitStack()
        restore.callback(setattr, self, "num_threads", self.num_threads)
        self.num_threads = limits
        return restore


@pytest.fixture
def per_thread_blas(monkeypatch):
    blas = PerThreadBlas()
    monkeypatch.setattr(threads, "blas_pools", lambda: blas)
    return blas


def test_each_of_our_threads_limits_a_blas_whose_limit_holds_for_one_thread(per_thread_blas):
    seen = list(threads.map_blocks(lambda _: (threading.get_ident(), per_thread_blas.num_threads), BLOCKS))
    assert all(thread != threading.get_ident() and n_threads == 1 for thread, n_threads in seen)
    assert per_thread_blas.num_threads == 2


def test_no_thread_outlives_finished_work(per_thread_blas):
    before = set(threading.enumerate())
    assert list(threads.map_blocks(lambda block: block.start, BLOCKS)) == list(range(8))
    assert set(threading.enumerate()) <= before


def test_beside_a_blas_that_cannot_be_limited_no_thread_starts_and_the_scores_are_the_same(monkeypatch):
    model, (X, y) = ELMClassifierCV(n_hidden=320, width=[0.5, 1.0], c=[1.0], random_state=0), blobs(450)
    expected = model.fit(X, y).cv_results_["mean_test_score"]
    monkeypatch.setattr(threads, "blas_pools", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.delattr(threads, "ThreadPoolExecutor")
    assert_allclose(model.fit(X, y).cv_results_["mean_test_score"], expected)
    assert list(threads.map_blocks(lambda block: block.start, BLOCKS)) == list(range(8))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send a signal to a thread")
@pytest.mark.parametrize("map_steps", [map, lambda *given: list(threads.map_blocks(*given))])
def test_ctrl_c_returns_during_a_step_and_the_threads_take_no_further_one(per_thread_blas, map_steps):
    may_go_on, all_started, finished, workers = threading.Event(), threading.Barrier(2), [], []

    def steps():
        workers.append(threading.current_thread())
        if all_started.wait(10) == 0:
            time.sleep(0.05)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        yield from map_steps(lambda block: may_go_on.wait(10) and finished.append(block.start), BLOCKS)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threads.chain_in_threads([steps(), steps()])
    signal.signal(signal.SIGINT, before)
    assert finished == []
    may_go_on.set()
    for worker in workers:
        worker.join()
    assert finished == [0, 0]
    assert per_thread_blas.num_threads == 2


def test_iterators_run_in_turn_while_another_fit_holds_the_limit_and_later_work_goes_on(per_thread_blas):
    with threads.one_thread(True):
        assert list(threads.chain_in_threads([iter("ab"), iter("cd")])) == list("abcd")
    assert list(threads.map_blocks(lambda block: block.start, BLOCKS[:2])) == [0, 1]
