"""What files say of a variant, as one table of entries, and the rule that decides from it."""
