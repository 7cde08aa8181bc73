"""Files, tables and graphs in; names, weights and points out."""
