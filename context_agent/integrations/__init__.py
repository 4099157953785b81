"""This memory under an agent that is built with something else."""
