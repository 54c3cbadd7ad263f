"""Reading the files that people save, and writing the ones that they open."""
