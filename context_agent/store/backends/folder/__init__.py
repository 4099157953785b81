"""A store kept in a folder."""
