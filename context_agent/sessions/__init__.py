"""Sessions: their files, their state, and the record of what was done in them."""
