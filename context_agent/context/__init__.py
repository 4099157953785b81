"""A turn, whoever asks the model, and the upkeep after it."""
