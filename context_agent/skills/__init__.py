"""Instructions in the Agent Skills format: loading them, and choosing those a request needs."""
