"""From memory and messages to one request that fits the budget."""
