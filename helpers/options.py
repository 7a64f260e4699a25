"""Hands a learner or a solver its options, and names the valid ones when one is unknown."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, TypeVar

Built = TypeVar("Built")
Options = Mapping[str, Any] | None


def build(maker: Callable[..., Built], arguments: tuple[Any, ...], options: Options, name: str) -> Built:
    """`maker(*arguments, **options)`. `name` is what the caller knows the options as."""
    if options is None:
        return maker(*arguments)
    if not isinstance(options, Mapping):
        raise ValueError(f"{name} must be a dict from names to values, not {options!r}.")
    try:
        signature(maker).bind(*arguments, **options)
    except TypeError as error:
        valid = ", ".join(list(signature(maker).parameters)[len(arguments) :])
        remedy = f"Choose from: {valid}." if valid else "It takes no options."
        raise ValueError(f"{name}: {error}. {remedy}") from None
    return maker(*arguments, **options)
