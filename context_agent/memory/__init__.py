"""`Memory`: notes, search, undo and erasure, with no model."""
