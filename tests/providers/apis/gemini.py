"""Gemini's `generateContent`, for a model that signs the thought behind its calls."""

import base64
from itertools import pairwise

from tests.providers.apis import base

SIGNATURE = base64.b64encode(base.digest(base.THOUGHT).encode()).decode()


def parts_with(content, field):
    return [part for part in content["parts"] if field in part]


def turns_are_in_order(body):
    contents = body["contents"]
    if any(each["role"] != ("user", "model")[n % 2] for n, each in enumerate(contents)):
        yield "the turns must alternate between user and model"
    for before, after in pairwise([{"parts": []}, *contents, {"parts": []}]):
        called = [part["functionCall"]["name"] for part in parts_with(before, "functionCall")]
        answers = parts_with(after, "functionResponse")
        yield from base.bad_calls(called, [])
        if called != [part["functionResponse"]["name"] for part in answers]:
            yield "a function response turn must follow its function call turn, part for part"


def signatures_come_back(body):
    """The API also takes a dummy, at a cost in quality. Here only the real one will do."""
    for content in reversed(body["contents"]):
        if content["role"] == "user" and not parts_with(content, "functionResponse"):
            return
        for part in parts_with(content, "functionCall")[:1]:
            if part.get("thoughtSignature") != SIGNATURE:
                yield "a function call is missing its thought_signature"


class Gemini(base.Api):
    rules = (base.requires("contents"), turns_are_in_order, signatures_come_back)

    def streams(self, path, body):
        return path.endswith(":streamGenerateContent")

    def response(self, body, answer):
        parts = [{"text": answer.text}] if answer.text else []
        for n, call in enumerate(answer.calls):
            called = {"name": call.name, "args": {} if answer.stop == "length" else call.arguments}
            signed = {} if n else {"thoughtSignature": SIGNATURE}
            parts.append({"functionCall": called} | signed)
        finish = {"end": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[answer.stop]
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1},
            "modelVersion": "gemini-3.8-flash",
        }

    def events(self, response):
        (candidate,) = response["candidates"]
        parts = []
        for part in candidate["content"]["parts"]:
            parts += [{"text": each} for each in base.pieces(part.get("text", ""))] or [part]
        for part in parts[:-1]:
            yield response | {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
        last = candidate | {"content": {"role": "model", "parts": parts[-1:]}}
        yield response | {"candidates": [last]}
