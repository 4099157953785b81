"""All about notes: their format, changes to them, the agenda, tidying and taking them."""
