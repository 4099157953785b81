"""`SessionMemory`: the one path between a conversation and the store."""
