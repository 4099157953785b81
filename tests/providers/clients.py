"""The providers' real LangChain clients, aimed at the loopback server, and without retries."""

from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI


def openai_chat(server, model="a-compatible-server", **options):
    return ChatOpenAI(model=model, base_url=f"{server.url}/v1", max_retries=0, **options)


def openai_responses(server):
    return openai_chat(server, "gpt-5.4-mini", use_responses_api=True)


def claude(server, **options):
    options = {"max_tokens": 1024, "max_retries": 0} | options
    return ChatAnthropic(model="claude-sonnet-5-6", base_url=server.url, **options)


def gemini(server):
    return ChatGoogleGenerativeAI(model="gemini-3.8-flash", base_url=server.url, max_retries=1)


def ollama(server, model="able", **options):
    return ChatOllama(model=model, base_url=server.url, **options)


CLIENTS = [openai_chat, openai_responses, claude, gemini, ollama]
