"""Work after the reply: taking notes, and folding old messages into the summary."""
