"""The transcript model: where genes and their coding exons lie, and what people call them."""
