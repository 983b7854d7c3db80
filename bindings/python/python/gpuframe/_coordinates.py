"""Applies a transform to points and boxes, in the library and on the device that they are in."""

import sys
from typing import Any

from ._errors import InvalidArgumentError, WrongTypeError

Term = tuple[int, float, float]


def _terms(matrix: list[list[float]], points: int) -> list[Term]:
    """For each column of the result: the column that it comes from, a scale and an offset."""
    terms = []
    for point in range(points):
        for of_x, of_y, offset in matrix:
            # Turns are by quarters, so each axis comes from just one.
            axis, scale = (0, of_x) if of_x else (1, of_y)
            # A reversed axis exchanges a box's two edges.
            corner = point if scale > 0 else points - 1 - point
            terms.append((2 * corner + axis, scale, offset))
    return terms


def _check(columns: int, terms: list[Term]) -> None:
    if columns < len(terms):
        raise InvalidArgumentError(
            f"the last axis has {columns} values; give {len(terms)} or more, as "
            + ("(x, y)" if len(terms) == 2 else "(left, top, right, bottom)")
        )


def _of_lists(values: Any, terms: list[Term]) -> list[Any]:
    if all(isinstance(item, list | tuple) or getattr(item, "ndim", 0) for item in values):
        return [_of_lists(item, terms) for item in values]
    _check(len(values), terms)
    moved = [float(values[column]) * scale + offset for column, scale, offset in terms]
    return [*moved, *values[len(terms) :]]


def _library_of(values: Any) -> Any:
    for kind in type(values).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in ("torch", "cupy", "numpy"):
            return sys.modules[name]
    if hasattr(values, "__array_namespace__"):
        return values.__array_namespace__()
    raise WrongTypeError(f"a {type(values).__name__} holds no coordinates; give an array or a list")


def mapped(matrix: list[list[float]], values: Any, points: int) -> Any:
    terms = _terms(matrix, points)
    if isinstance(values, list | tuple):
        return _of_lists(values, terms)
    library = _library_of(values)
    _check(values.shape[-1] if values.ndim else 0, terms)
    # Past 2048, half floats cannot tell one pixel from the next.
    if library.__name__ == "torch":
        values = values.to(library.promote_types(values.dtype, library.float32))
    else:
        values = values.astype(library.result_type(values.dtype, library.float32))
    # Scalars ride in the launch, where a matrix would have to be uploaded and waited for.
    columns = [values[..., at : at + 1] * scale + offset for at, scale, offset in terms]
    return library.concatenate([*columns, values[..., len(terms) :]], -1)
