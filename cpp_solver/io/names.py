"""Checks on the names of items, columns and choices."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeGuard

from cpp_solver.core.errors import InputError

LISTED_NAMES = 12


def numbered(n: int) -> Sequence[int]:
    """The names of the items in a file that gives none."""
    return range(1, n + 1)


def is_counter(names: Sequence[Hashable]) -> bool:
    """Whether these only count from 0 or 1, as pandas and R do when they have no names."""
    digits = [str(name).removeprefix("V").removeprefix("X") for name in names]
    return any(
        all(text == str(number) for number, text in enumerate(digits, start)) for start in (0, 1)
    )


def require_distinct(names: Sequence[Hashable], what: str) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"{count} {what} are named {name!r}. Give each a name of its own")


def composed(text: str) -> str:
    """Without what no eye can see: a no-break space, or an accent that is a character itself."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def spellings(texts: Iterable[str], ignore_case: bool | None) -> tuple[dict[str, str], str | None]:
    """The first spelling of each text; and a question, if two differ as retyping makes them."""
    spelling: dict[str, str] = {}
    same: dict[str, str] = {}
    alike: dict[str, str] = {}
    question = None
    for text in dict.fromkeys(texts):
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
        exact = same.setdefault(composed(text), text)
        similar = alike.setdefault(key.removesuffix(".0").removesuffix("."), text)
        spelling[text] = similar if ignore_case else exact
        if exact != similar and ignore_case is None:
            question = (
                f"{similar!r} and {text!r} look alike. "
                "Say --ignore-case if they are the same, or --match-case if not"
            )
    return spelling, question


def titles(given: object) -> tuple[str, ...]:
    """The columns that an option names: none, one, or several."""
    if given is None:
        return ()
    return tuple(map(str, given if is_collection(given) else [given]))


def is_collection(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def position_of(title: object, header: Sequence[str]) -> int:
    """Of the column with this title; failing that, with it in another case, or with this number."""
    wanted = str(title).strip()
    for known in (header, [each.lower() for each in header], titles(numbered(len(header)))):
        if wanted in known:
            return known.index(wanted)
        wanted = wanted.lower()
    raise unknown("column", title, header)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(names: Iterable[object]) -> str:
    texts = [" ".join(str(name).split()) for name in names]
    more = f" and {len(texts) - LISTED_NAMES:,} more" if len(texts) > LISTED_NAMES else ""
    return ", ".join(texts[:LISTED_NAMES]) + more


def require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and (not isinstance(value, str) or value not in choices):
        raise unknown(what, value, choices)


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones."""
    texts = [str(other) for other in known]
    nearest = get_close_matches(str(name), texts, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {listing(texts)}"
    return InputError(f"there is no {what} {name!r}. {hint}")
