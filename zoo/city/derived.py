"""Tables that follow from a city are kept with it, however many cities a run holds, and go when it does."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Tables(dict[Any, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return _Tables, ()  # another process works them out again


def derived(function: Function) -> Function:
    """Caches a function of a city, or of a part of one, and of further hashable arguments."""

    @wraps(function)
    def cached(owner: Any, *arguments: Any) -> Any:
        try:
            return owner._derived[function, arguments]
        except (AttributeError, KeyError):
            pass
        table = function(owner, *arguments)
        return vars(owner).setdefault("_derived", _Tables()).setdefault((function, arguments), table)

    return cast(Function, cached)
