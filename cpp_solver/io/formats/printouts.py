"""Matrices as programs print them: in brackets, or wrapped into blocks of columns as in R."""

import re


def without_wrapping(text: str) -> str:
    """The printout with plain names and one line a row. Any other text is returned as it is."""
    if re.match(r"\s*\[\s*\[", text):  # JSON, Python or NumPy
        return "\n".join(re.sub(r"[\s,\[]+", " ", row) for row in text.split("]"))
    if not re.match(r"\n*  ", text):
        return text
    if text.lstrip().startswith("[,1]"):
        text = re.sub(r"(?m)^ *\[(\d+),\]", r"\1", text)
        text = re.sub(r"\[,(\d+)\]", r"\1", text)
    # Each block has an indented header, and then the same rows as the others.
    blocks: list[list[str]] = []
    for line in filter(str.strip, text.split("\n")):
        if line.startswith(" "):
            blocks.append([])
        if blocks:
            blocks[-1].append(line)
    row_names = [[line.split()[0] for line in block[1:]] for block in blocks]
    if len(blocks) < 2 or not row_names[0] or any(names != row_names[0] for names in row_names):
        return text
    rows = [
        " ".join([name, *(word for block in blocks for word in block[index].split()[1:])])
        for index, name in enumerate(row_names[0], 1)
    ]
    return "\n".join([" ".join(block[0] for block in blocks), *rows])
