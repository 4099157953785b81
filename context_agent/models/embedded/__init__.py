"""A small model that runs in this process, on the CPU. `engine.load_engine` is the way in."""
