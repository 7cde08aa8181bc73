"""From the bytes of a file to its layout: one kind of file, or one step of reading, a module."""
