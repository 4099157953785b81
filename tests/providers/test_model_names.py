"""The hosted models that the project names are current, going by the installed SDKs."""

import re
import typing
from pathlib import Path

import pytest
from anthropic.resources.messages.messages import DEPRECATED_MODELS
from anthropic.types import Model
from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI
from openai.types import ChatModel

PROJECT = Path(__file__).parents[2]
PLACES = ("*.md", "docs/*.md", "examples/*.*", "context_agent/**/*.py")
NAME = re.compile(r"\b(?:gpt-\d|claude-[a-z]+-\d|gemini-\d)[\w.-]*(?<!\.)")
CLIENTS = {"gpt": ChatOpenAI, "claude": ChatAnthropic, "gemini": ChatGoogleGenerativeAI}


def literals(kind):
    return {kind} if isinstance(kind, str) else set().union(*map(literals, typing.get_args(kind)))


def is_current(name):
    family = name.partition("-")[0]
    profile = CLIENTS[family](model=name, api_key="none").profile
    is_listed = family == "gemini" or name in literals(ChatModel) | literals(Model)
    is_deprecated = name in DEPRECATED_MODELS or (profile or {}).get("status") == "deprecated"
    return bool(profile) and is_listed and not is_deprecated


def test_every_model_that_is_named_is_current():
    paths = [path for pattern in PLACES for path in PROJECT.glob(pattern)]
    names = {name for path in paths for name in NAME.findall(path.read_text(encoding="utf-8"))}
    assert names
    assert [name for name in sorted(names) if not is_current(name)] == []


@pytest.mark.parametrize("name", ["gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-pro", "gpt-0"])
def test_a_retired_or_unknown_model_would_be_noticed(name):
    assert not is_current(name)
