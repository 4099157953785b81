"""Finding the right past: text analysis, the index, and ranking."""
