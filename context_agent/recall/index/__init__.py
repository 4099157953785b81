"""The inverted index, how it follows the files, and its cache on disk."""
