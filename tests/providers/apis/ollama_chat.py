"""Ollama's `/api/chat`. A model whose name starts with `plain` takes neither tools nor images."""

import json

from tests.providers.apis import base

DEFAULT_CONTEXT = 4096


def model_is_able(body):
    if body["model"].startswith("plain"):
        if body.get("tools"):
            yield f"{body['model']} does not support tools"
        elif any(message.get("images") for message in body["messages"]):
            yield "this model is missing data required for image input"


def prompt_fits_the_context(body):
    """Ollama would cut the prompt without a word, which no test would notice."""
    tokens = sum(len(message.get("content", "")) for message in body["messages"]) // 4
    if tokens > body.get("options", {}).get("num_ctx", DEFAULT_CONTEXT):
        yield f"{tokens} tokens would be cut"


class OllamaChat(base.Api):
    rules = (
        base.requires("model", "messages"),
        base.roles_are("system", "user", "assistant", "tool"),
        base.messages_have_content,
        base.roles_alternate,
        model_is_able,
        prompt_fits_the_context,
    )
    stream_type = "application/x-ndjson"

    def response(self, body, answer):
        is_cut = answer.stop == "length"
        calls = [{"name": c.name, "arguments": {} if is_cut else c.arguments} for c in answer.calls]
        message = {"role": "assistant", "content": answer.text}
        message["tool_calls"] = [{"function": call} for call in calls]
        if body.get("think"):
            message["thinking"] = base.THOUGHT
        return {
            "model": body["model"],
            "message": message,
            "done": True,
            "done_reason": "length" if is_cut else "stop",
            "prompt_eval_count": 1,
            "eval_count": 1,
        }

    def events(self, response):
        message = response["message"]
        for piece in base.pieces(message["content"]):
            part = {"role": "assistant", "content": piece}
            yield {"model": response["model"], "message": part, "done": False}
        yield response | {"message": message | {"content": ""}}

    def encode(self, event):
        return f"{json.dumps(event)}\n"

    def error(self, status, message):
        return {"error": message}
