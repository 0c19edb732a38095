from dataclasses import replace

import numpy as np
import pytest

from tests.report.runs import invented, numbers


@pytest.mark.parametrize("is_own", [True, False])
def test_only_the_users_own_data_is_clipped_at_zero(is_own):
    dataset = numbers(is_own=is_own)
    results = invented({"noisy": 2.0}, replace(dataset, labels=np.abs(dataset.labels)))
    assert (results.predicted.predicted.min() == 0) == is_own
