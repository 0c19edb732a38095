"""MATLAB files, as variables by name: a struct is a dict, a cell array a list, and an object None."""

import shutil
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np

from elmbench.data.table import check_bytes, check_size
from elmbench.errors import UserError

_COMPRESSED = 15  # MATLAB's code for this type of variable
_HDF5 = 2  # SciPy's number for the format of version 7.3


def read_variables(file: IO[bytes]) -> dict[str, Any]:
    from scipy.io.matlab import MatReadError, matfile_version

    # The libraries need a real file. What they warn that they can't read is named later.
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        with (path := Path(folder, "content.mat")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            with path.open("rb") as content:
                return _read_hdf5(path) if matfile_version(content)[0] == _HDF5 else _read_classic(content)
        except (MatReadError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError) as error:
            raise ValueError(error) from error


def _read_hdf5(path: Path) -> dict[str, Any]:
    try:
        import h5py
        from pymatreader import read_mat
    except ImportError:
        remedy = 'Run pip install "elmbench[matlab]", or save it in MATLAB with -v7.'
        raise UserError(f"a file of MATLAB 7.3 needs h5py and pymatreader. {remedy}") from None
    shapes: list[tuple[int, ...]] = []
    with h5py.File(path) as stored:
        stored.visititems(lambda _, item: shapes.append(getattr(item, "shape", ())))
    _check_shapes(shapes)
    return read_mat(path)


def _read_classic(file: IO[bytes]) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    check_bytes(sum(_unpacked_sizes(file)), "MATLAB")
    # `whosmat` fails on an object, such as a string, and passes over the fields of structs. Then only the
    # bytes are checked now, and the shapes once they are unpacked.
    with suppress(TypeError):
        _check_shapes(shape for _, shape, _ in whosmat(file))
    return {name: _as_python(value) for name, value in loadmat(file, squeeze_me=True).items()}


def _as_python(value: Any) -> Any:
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    if isinstance(value, MatlabOpaque | MatlabFunction):
        return None
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "OV":
        return value
    if value.dtype.names:
        return {field: _as_python(value[field]) for field in value.dtype.names}
    return list(map(_as_python, value)) if value.ndim else _as_python(value.item())


def _check_shapes(shapes: Iterable[tuple[int, ...]]) -> None:
    for rows, *others in filter(None, shapes):
        check_size(rows, np.prod(others, dtype=object))


def _unpacked_sizes(file: IO[bytes]) -> Iterator[int]:
    """Yields the bytes of each compressed variable. A tag of eight bytes gives the type and size of what follows."""
    file.seek(126)
    order = {b"IM": "<u4", b"MI": ">u4"}.get(file.read(2))  # version 4 has no such mark, and no structs
    while order and (tag := file.read(8)):
        kind, size = np.frombuffer(tag, order).tolist()
        if (content := file.read(size)) and kind == _COMPRESSED:
            yield np.frombuffer(zlib.decompressobj().decompress(content, 8), order).tolist()[1]
