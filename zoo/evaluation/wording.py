"""Numbers and lists inside a sentence."""

from collections.abc import Sequence


def counted(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
