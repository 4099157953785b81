"""Notes as Markdown: reading them out of a file, and changing just their lines."""
