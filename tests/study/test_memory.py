import math
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import psutil
import pytest

from elmbench import ELMClassifier
from elmbench.cli.compose import compose_job
from elmbench.driver import load_study
from elmbench.engine.free_memory import GB, control_group_room
from elmbench.errors import UserError
from elmbench.study.memory import IDLE_WORKER, task_bytes, workers_that_fit
from elmbench.study.task import fit_split
from tests.lab import finish


def plan(*overrides):
    study = load_study(compose_job(["grid=paper", "cv.repeats=1", *overrides], None).config)
    return study.config, study.cases


@pytest.mark.parametrize(
    "overrides",
    [
        ["dataset=german", "n_hidden=500", "grid.p=0.5"],
        ["dataset=optdigits", "model=[elm,drop_relm]", "n_hidden=400", "grid.p=0.5"],
        ["dataset=optdigits", "model=oelm"],
    ],
)
def test_the_estimate_covers_the_measured_peak_without_gross_excess(overrides):
    assert_estimate_is_close(*plan(*overrides)[1])


def assert_estimate_is_close(case):
    peak = peak_of(lambda: fit_split(case.dataset, case.splits[0], case.settings, case.models))
    assert peak < sum(task_bytes(case).values()) < 4 * peak


def peak_of(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def many_classes(folder, n_classes):
    labels = np.random.default_rng(0).permutation(3 * n_classes) % n_classes
    features = np.random.default_rng(1).normal(size=(len(labels), 2))
    lines = [f"{a:.4f},{b:.4f},kind{label}" for (a, b), label in zip(features, labels, strict=True)]
    (folder / "many.csv").write_text("\n".join(["a,b,kind", *lines]))
    return f"data={folder / 'many.csv'}", "target=kind", "n_hidden=50", "grid.width=1"


@pytest.mark.parametrize("model", ["relm", "kernel_elm"])
@pytest.mark.parametrize("n_classes", [100, 300])
def test_the_estimate_counts_the_classes(tmp_path, model, n_classes):
    assert_estimate_is_close(*plan(*many_classes(tmp_path, n_classes), f"model={model}")[1])


def test_too_many_classes_are_refused_before_anything_large_is_allocated(tmp_path):
    def refused():
        with pytest.raises(UserError, match="Merge some of its 4,000 classes"):
            plan(*words, "model=relm", f"memory_gb={memory_gb}")

    words, memory_gb = many_classes(tmp_path, 4000), psutil.Process().memory_info().rss / GB + 0.6
    assert peak_of(refused) < 4000**2


def test_an_estimator_refuses_classes_that_do_not_fit_and_takes_those_that_do(monkeypatch):
    monkeypatch.setattr("elmbench.estimators.base.free_bytes", lambda: 0.1 * GB)
    X = np.random.default_rng(0).normal(size=(6000, 2))
    with pytest.raises(ValueError, match="y has 2,000 classes"):
        ELMClassifier(n_hidden=10).fit(X, np.arange(6000) % 2000)
    assert len(ELMClassifier(n_hidden=10).fit(X, np.arange(6000) % 1001).classes_) == 1001


def test_less_memory_means_fewer_workers_and_then_a_refusal():
    config, cases = plan("dataset=[iris,optdigits]")
    each = sum(task_bytes(cases[1]).values()) + IDLE_WORKER

    def workers(room):
        memory_gb = (psutil.Process().memory_info().rss + room) / GB
        return workers_that_fit(cases, 4, replace(config, memory_gb=memory_gb))

    assert [workers(times * each) for times in (9, 2.9, 1.5)] == [4, 2, 1]
    with pytest.raises(UserError, match=r"^optdigits needs about .* memory_gb=.* Lower n_hidden from 1000"):
        workers(each / 2)


def test_the_refusal_names_the_setting_that_costs_most():
    config, cases = plan("dataset=optdigits", "model=[relm,kernel_elm]", "memory_gb=0.1")
    with pytest.raises(UserError, match="Take kernel_elm out of model="):
        workers_that_fit(cases, 1, config)


@pytest.mark.parametrize(
    ("listing", "mount", "names"),
    [
        ("0::/job/step", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "3:cpu:/\n4:memory:/job/step",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_the_tightest_control_group_counts_and_its_file_cache_is_free(tmp_path, listing, mount, names):
    assert control_group_room(tmp_path) == math.inf
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(listing)
    for group, limit in (("", "max"), ("job", "1000"), ("job/step", "5000")):
        folder = tmp_path / "sys/fs/cgroup" / mount / group
        folder.mkdir(parents=True)
        (folder / names[0]).write_text(limit)
        (folder / names[1]).write_text("600")
        (folder / "memory.stat").write_text(f"anon 400\n{names[2]} 200\n")
    assert control_group_room(tmp_path) == 1000 - 400


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_under_an_address_limit_a_run_too_large_is_refused_in_one_line(lab, monkeypatch):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * GB, 2 * GB))

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    [line] = finish(lab.start("dataset=optdigits", "n_hidden=4000", preexec_fn=cap), 1).stderr.splitlines()
    assert "ulimit -v. Lower n_hidden from 4000" in line
    assert not lab.stored()
