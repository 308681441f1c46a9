"""One value against one type annotation. OmegaConf's typed nodes convert it, as in `no` to False, or refuse it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from omegaconf import BooleanNode, FloatNode, IntegerNode, StringNode
from omegaconf.errors import OmegaConfBaseException

from zoo.errors import ZooError
from zoo.settings.ranges import Range, usual_range

_NODES: dict[type, Any] = {bool: BooleanNode, int: IntegerNode, float: FloatNode, str: StringNode}
_BUILT_BY_HYDRA = ("model.", "datamodule.", "trainer.")
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "null"}


class _WrongType(Exception):
    pass


def checked(key: str, value: Any, annotation: Any, allowed: Range | None = None) -> Any:
    """`value` as the annotation wants it. Each number in it must lie in its `Range`, or in the usual one."""
    if get_origin(annotation) is Annotated:
        annotation, *notes = get_args(annotation)
        allowed = next((note for note in notes if isinstance(note, Range)), allowed)
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    # Of `int | str`, "2" is text and 2 a number.
    for option in sorted(options, key=lambda option: option is not type(value)):
        with suppress(_WrongType):
            return _converted(key, value, option, allowed)
    raise ZooError(f"{key} must be {' or '.join(dict.fromkeys(map(_in_words, options)))}, not {value!r}.")


@cache
def fields_of(annotation: Any) -> dict[str, Any] | None:
    """The fields of a typed config, which is a dataclass or a `TypedDict`."""
    is_typed_config = is_dataclass(annotation) or is_typeddict(annotation)
    return get_type_hints(annotation, include_extras=True) if is_typed_config else None


def _converted(key: str, value: Any, annotation: Any, allowed: Range | None) -> Any:
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated and value is not None:
        return checked(key, value, annotation)
    if origin is Any or (origin is NoneType and value is None):
        return value
    if origin is Literal and any(value == option and type(value) is type(option) for option in inner):
        return value
    if origin in _NODES:
        return _scalar(key, value, origin, allowed)
    if origin in (list, tuple, Sequence, Iterable) and isinstance(value, list):
        is_fixed = origin is tuple and inner and ... not in inner
        kinds = inner if is_fixed else [inner[0] if inner else Any] * len(value)
        if len(kinds) == len(value):
            return [checked(key, item, kind, allowed) for item, kind in zip(value, kinds, strict=True)]
    if isinstance(value, dict):
        if origin in (dict, Mapping):
            return {name: checked(f"{key}.{name}", x, inner[1] if inner else Any, allowed) for name, x in value.items()}
        is_class = isinstance(origin, type) and origin not in (NoneType, list, tuple, Iterable, Sequence)
        if is_class and "_target_" in value and key.startswith(_BUILT_BY_HYDRA):
            return value
        if (known := fields_of(origin)) is not None:
            if unknown := [name for name in value if name not in known]:
                raise ZooError(f"Unknown setting {key}.{unknown[0]}. Choose from: {', '.join(known)}.")
            if missing := [name for name in _required(origin) if name not in value]:
                raise ZooError(f"{key}.{missing[0]} is missing.")
            return {name: checked(f"{key}.{name}", x, known[name]) for name, x in value.items()}
    raise _WrongType


def _required(config: Any) -> list[str]:
    if is_typeddict(config):
        return sorted(config.__required_keys__)
    return [x.name for x in fields(config) if x.init and x.default is MISSING and x.default_factory is MISSING]


def _scalar(key: str, value: Any, kind: type, allowed: Range | None) -> Any:
    # OmegaConf would take any number for true, and true for text.
    is_too_lenient = (kind is bool and str(value).lstrip("-").isdigit() and value not in (0, 1)) or (
        kind is str and isinstance(value, bool)
    )
    if value is None or is_too_lenient:
        raise _WrongType
    try:
        value = _NODES[kind]().validate_and_convert(value)
    except (OmegaConfBaseException, OverflowError):
        raise _WrongType from None
    if kind in (int, float) and value not in (allowed := allowed or usual_range(key, value)):
        raise ZooError(f"{key} must be {allowed}, not {value!r}.")
    return value


def _in_words(annotation: Any) -> str:
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return _in_words(inner[0])
    if origin is Literal:
        return f"one of {', '.join(dict.fromkeys(map(str, inner)))}"
    if origin in (list, tuple, Sequence, Iterable):
        return f"a list of {len(inner)}" if origin is tuple and inner and ... not in inner else "a list"
    if origin in (dict, Mapping) or fields_of(origin) is not None:
        return "a dict"
    return _WORDS.get(origin, "a class, as {_target_: module.Class}")
