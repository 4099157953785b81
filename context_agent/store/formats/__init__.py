"""The file formats, as functions of text and bytes. Nothing here does I/O."""
