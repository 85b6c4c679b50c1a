"""What the library knows of a model without importing its code."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Model:
    """A model's entry in the registry."""

    title: str
    #: It takes a run's jobs and returns a fit for each. The book's own are named, as
    #: ``module:function`` inside ``ansp_lib.models``, so that drawing a page imports none of them.
    function: str | Callable[..., Any]
    #: The changes to the default settings that a search tries on validation.
    grid: tuple[dict[str, Any], ...] = ({},)
    #: Part of each record's key. Raise it whenever the model's numerics change.
    version: int = 1
    #: If false, the model is given no test rows, and its record has none.
    tested: bool = True
    #: The settings that it reads; none given means all. The others make no new run of it.
    reads: tuple[str, ...] | None = None
    #: Given a run's specification, the other data sets that the model loads for it.
    needs: Callable[[Any], Iterable[str]] = lambda spec: ()
    #: Changes that a second round makes, one at a time, to the best of the grid. With any, the
    #: search trains each candidate only briefly, and its few finalists for longer.
    refinements: tuple[dict[str, Any], ...] = ()


LINEAR_GRID = tuple({"c": c} for c in (0.1, 1.0, 10.0))
