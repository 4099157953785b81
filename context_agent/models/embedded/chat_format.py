"""Turn messages into a model's tokens by its own chat template, and its tokens into text.

Only the template can produce a control token. The same characters in a message reach the model
as ordinary text, so a message cannot end its turn or begin another.
"""

import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from context_agent.errors import ArgumentError, ModelError, describe
from context_agent.models.embedded.checkpoint import read_file, read_json


class ChatFormat:
    """A model's tokenizer and chat template. Immutable, so threads can share it."""

    def __init__(self, folder: Path) -> None:
        settings = read_json(folder / "tokenizer_config.json")
        template = _read_template(folder, settings)
        self._template = _compile(template, folder)
        self._named_tokens = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in settings.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        # The separator is a token of our own. Put inside a control token's text, it keeps the
        # tokenizer from recognising that text. It is dropped again after encoding.
        self._separator = f"<{secrets.token_hex(16)}>"
        tokenizer = read_file(folder / "tokenizer.json", Tokenizer.from_file)
        tokenizer.padding = tokenizer.truncation = None
        tokenizer.add_special_tokens([self._separator])
        self._tokenizer = tokenizer.compile()
        self._separator_id = self._tokenizer.token_to_id(self._separator)
        self._control_start = self._match_control_start(template)
        self.end_tokens = self._read_end_tokens(folder)

    def encode_chat(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        plain = [
            {key: self._as_plain_text(message[key]) for key in ("role", "content")}
            for message in messages
        ]
        try:
            prompt = self._template.render(
                messages=plain, add_generation_prompt=True, **self._named_tokens
            )
        except Exception as error:  # A template is a program, and can raise anything.
            raise ModelError(f"The model's chat template failed: {describe(error)}") from error
        tokens = self._tokenizer.encode(prompt, add_special_tokens=False).ids
        return [token for token in tokens if token != self._separator_id]

    def decode(self, tokens: Iterable[int]) -> Iterator[str]:
        """Yield text as it completes. A character that spans tokens waits for its last one."""
        stream = self._tokenizer.decode_stream(skip_special_tokens=True)
        for token in tokens:
            if piece := stream.step(token):
                yield piece

    def _as_plain_text(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # The tokenizer refuses lone surrogates.
        return self._control_start.sub(rf"\g<0>{self._separator}", text)

    def _match_control_start(self, template: str) -> re.Pattern[str]:
        """Match the first character of any control token. Not all are flagged as special."""
        controls = [
            token.content
            for token in self._tokenizer.added_tokens.values()
            if token.special or (token.content.strip() and token.content in template)
        ]
        return re.compile(f"(?={'|'.join(map(re.escape, controls))}).", re.DOTALL)

    def _read_end_tokens(self, folder: Path) -> list[int]:
        """Models name the end of a turn in any of three files, which often disagree."""
        found = [self._tokenizer.token_to_id(self._named_tokens.get("eos_token", ""))]
        for path in (folder / "config.json", folder / "generation_config.json"):
            named = read_json(path, optional=True).get("eos_token_id")
            found += named if isinstance(named, list) else [named]
        if not (tokens := {token for token in found if isinstance(token, int)}):
            raise ArgumentError(f"The model in {folder} names no eos_token to end a reply with.")
        return sorted(tokens)


def _read_template(folder: Path, settings: dict[str, Any]) -> str:
    if (path := folder / "chat_template.jinja").exists():
        return path.read_text(encoding="utf-8")
    template = settings.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    if not isinstance(template, str):
        raise ArgumentError(
            f"The model in {folder} has no chat template. Choose its instruct or chat variant."
        )
    return template


def _compile(template: str, folder: Path) -> Template:
    """A template is downloaded code, so it runs in a sandbox, with the helpers it may expect."""
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.globals["raise_exception"] = _refuse
    sandbox.globals["strftime_now"] = lambda pattern: datetime.now().astimezone().strftime(pattern)
    # Jinja's own filter escapes for HTML.
    sandbox.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    try:
        return sandbox.from_string(template)
    except TemplateError as error:
        raise ArgumentError(f"Cannot read the chat template in {folder}: {error}") from error


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)
