"""Models that LangChain calls: the adapter, its messages, and what single providers need."""
