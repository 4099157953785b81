"""This memory for LangChain: a middleware for `create_agent`, a retriever, and tools."""

from context_agent.integrations.langchain.middleware import MemoryMiddleware
from context_agent.integrations.langchain.retriever import MemoryRetriever
from context_agent.integrations.langchain.tools import memory_tools

__all__ = ["MemoryMiddleware", "MemoryRetriever", "memory_tools"]
