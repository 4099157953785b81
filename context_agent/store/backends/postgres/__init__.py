"""A store kept in PostgreSQL, for hosts that share no disk. `storage.py` is the way in."""
