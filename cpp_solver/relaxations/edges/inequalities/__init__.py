"""Valid inequalities and their separators, one family a file."""
