"""The Markdown formats, and the only code that touches storage."""
