"""Taking notes from what is said: by cues, and with a model."""
