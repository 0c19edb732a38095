"""Names for the kinds of array."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Vector = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[np.intp]  # classes as 0 … C − 1
