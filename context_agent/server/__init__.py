"""`context-agent serve`: a memory for each user, over HTTP."""
