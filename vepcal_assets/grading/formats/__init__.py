"""The reader and the writer of each kind of file that is graded."""
