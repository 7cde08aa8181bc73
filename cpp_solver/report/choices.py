"""The kinds of file that can be written. Imports nothing, so that the command can check early."""

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIXES = (".html", ".htm")
