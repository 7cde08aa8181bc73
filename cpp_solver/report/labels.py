"""Names cut down to labels that still tell the items apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from cpp_solver.core.text import printable

MAX_LABEL_WIDTH = 20
# A number, a word, or one sign. From U+2E80 on lie the scripts that put no spaces between words.
WORD = re.compile(r"(?:\d+|[^\W\d_\u2e80-\U0010ffff]+|\S)\s*")


def width(text: str) -> int:
    """In Latin letters. A Chinese character takes the room of two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def short_labels(names: Iterable[object]) -> list[str]:
    """A long name keeps the words that the fewest others have.

    >>> short_labels(["Università degli Studi di Milano", "Università degli Studi di Roma"])
    ['…di Milano', '…di Roma']
    """
    texts = [printable(name) for name in names]
    holders = Counter(word.strip() for text in texts for word in set(WORD.findall(text)))
    labels = [_shortened(text, holders) for text in texts]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 or label == text else f"{label} #{place}"
        for place, (label, text) in enumerate(zip(labels, texts, strict=True), 1)
    ]


def _shortened(text: str, holders: Counter[str]) -> str:
    if width(text) <= MAX_LABEL_WIDTH:
        return text
    words: list[str] = WORD.findall(text)
    counts = [holders[word.strip()] for word in words]
    rarest_first = sorted(range(len(words)), key=counts.__getitem__)
    commonest = max(counts, default=0)
    if telling := [at for at in rarest_first if counts[at] < commonest]:
        rarest_first = [*telling, min(telling) - 1, max(telling) + 1]  # with a little context
    kept, label = set(), ""
    for at in rarest_first:
        kept.add(at)
        spelled = "".join(word if i in kept else "…" for i, word in enumerate(words))
        if width(longer := re.sub(r"\s*…+", "…", spelled).strip()) > MAX_LABEL_WIDTH:
            break
        label = longer
    if label or not words:
        return label
    word, half = words[rarest_first[0]].strip(), MAX_LABEL_WIDTH // 2 - 1
    return f"{word[:half]}…{word[-half:]}"
