"""`python -m context_agent` is `context-agent`."""

from context_agent.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
