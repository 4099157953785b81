"""Recall by meaning: vectors for the passages, their cache, and the work of computing them."""
