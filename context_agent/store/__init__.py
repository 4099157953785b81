"""Files and text: back ends, transcripts, the undo history, secrets and versions."""
