"""`ContextAgent`: the model-and-tool loop, sub-agents and bang commands."""
