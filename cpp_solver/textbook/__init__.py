"""Methods written to be read. They import nothing from the rest of the package."""
