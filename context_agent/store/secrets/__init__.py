"""Recognising credentials, so that they reach no file."""
