"""Shared memory: folders and stores that are read beside the user's own, and never written."""
