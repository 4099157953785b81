"""The clients that have an adapter."""

from context_agent.integrations.coding_agents.claude_code import ClaudeCode
from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.codex import Codex
from context_agent.integrations.coding_agents.gemini import Gemini
from context_agent.integrations.coding_agents.opencode import OpenCode

CLIENTS: dict[str, Client] = {
    client.name: client for client in (ClaudeCode(), Codex(), Gemini(), OpenCode())
}
