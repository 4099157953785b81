"""Anthropic's Messages API. A model named `claude-…` thinks, and signs what stood before that."""

import json

from tests.providers.apis import base

BLOCKS = ("text", "image", "thinking", "tool_use", "tool_result")


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def blocks_of(body):
    """Each block of the request with its role, in the order in which the model reads them."""
    found = [("tools", tool) for tool in body.get("tools", ())]
    found += [("system", block) for block in as_blocks(body.get("system") or [])]
    return found + [(m["role"], b) for m in body["messages"] for b in as_blocks(m["content"])]


def prefix(blocks):
    """A hash of the blocks. Cache marks and earlier thinking are no part of it."""
    kept = [(role, block) for role, block in blocks if block.get("type") != "thinking"]
    return base.digest([(role, block | {"cache_control": None}) for role, block in kept])


def blocks_are_its_own(body):
    if body["messages"][0]["role"] != "user":
        yield "the first message must be the user's"
    for role, block in blocks_of(body):
        if role != "tools" and block["type"] not in BLOCKS:
            yield f"unknown content block {block['type']!r}"
        elif block.get("type") == "text" and not block["text"].strip():
            yield "text blocks must not be empty"


def calls_are_valid(body):
    calls = [block for _, block in blocks_of(body) if block.get("type") == "tool_use"]
    yield from base.bad_calls([call["name"] for call in calls], [call["id"] for call in calls])
    waiting = []
    for message in [*body["messages"], {"content": []}]:
        blocks = as_blocks(message["content"])
        if waiting != [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]:
            yield "each tool_use needs a tool_result in the next message"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]


def thinking_is_bound_to_its_prefix(body):
    blocks = blocks_of(body)
    for n, (_, block) in enumerate(blocks):
        if block.get("type") == "thinking" and block.get("signature") != prefix(blocks[:n]):
            yield "Invalid `signature`. The block is bound to a different conversation."


def thinking_comes_back(body):
    for message in reversed(body["messages"]) if body["model"].startswith("claude-") else ():
        kinds = [block["type"] for block in as_blocks(message["content"])]
        if message["role"] == "user" and "tool_result" not in kinds:
            return
        if "tool_use" in kinds and kinds[0] != "thinking":
            yield "the thinking blocks of a tool loop must be sent back"


def cache_marks_are_valid(body):
    places = [*(block for _, block in blocks_of(body)), body]
    lives = [each["cache_control"].get("ttl", "5m") for each in places if "cache_control" in each]
    if len(lives) > 4:
        yield "at most 4 blocks may have cache_control"
    if lives != sorted(lives):
        yield "a ttl of 1h must not come after one of 5m"


class AnthropicMessages(base.Api):
    rules = (
        base.requires("model", "messages", "max_tokens"),
        base.roles_are("user", "assistant"),
        base.fields_are("role", "content"),
        base.messages_have_content,
        blocks_are_its_own,
        calls_are_valid,
        thinking_is_bound_to_its_prefix,
        thinking_comes_back,
        cache_marks_are_valid,
    )

    def __init__(self):
        self._cached = set()
        self.cache_hits = []
        """For each request, the blocks at its start that were read from the cache."""

    def response(self, body, answer):
        blocks, content = blocks_of(body), []
        self._use_cache([each for each in blocks if each[1].get("type") != "thinking"])
        if body["model"].startswith("claude-") and answer.stop != "refusal":
            thinking = {"type": "thinking", "thinking": base.THOUGHT}
            content.append(thinking | {"signature": prefix(blocks)})
        if answer.text:
            content.append({"type": "text", "text": answer.text})
        for call in answer.calls:
            given = {} if answer.stop == "length" else call.arguments
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": given})
        stops = {"length": "max_tokens", "refusal": "refusal"}
        return {
            "id": f"msg_{base.digest(body)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": stops.get(answer.stop, "tool_use" if answer.calls else "end_turn"),
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def events(self, response):
        yield {"type": "message_start", "message": response | {"content": [], "stop_reason": None}}
        for n, block in enumerate(response["content"]):
            blank = {"text": "", "thinking": "", "signature": "", "input": {}}
            empty = block | {key: blank[key] for key in blank.keys() & block.keys()}
            yield {"type": "content_block_start", "index": n, "content_block": empty}
            for delta in self._deltas(block):
                yield {"type": "content_block_delta", "index": n, "delta": delta}
            yield {"type": "content_block_stop", "index": n}
        end = {"stop_reason": response["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": end, "usage": response["usage"]}
        yield {"type": "message_stop"}

    def _deltas(self, block):
        for field in ("thinking", "text"):
            for piece in base.pieces(block.get(field, "")):
                yield {"type": f"{field}_delta", field: piece}
        if "signature" in block:
            yield {"type": "signature_delta", "signature": block["signature"]}
        for piece in base.pieces(json.dumps(block["input"]) if block.get("input") else ""):
            yield {"type": "input_json_delta", "partial_json": piece}

    def _use_cache(self, blocks):
        """Only what ends at a mark is written. A read looks back from the last mark."""
        ends = [n for n, (_, block) in enumerate(blocks, 1) if "cache_control" in block]
        hits = [n for n in range(max(ends, default=0) + 1) if prefix(blocks[:n]) in self._cached]
        self.cache_hits.append([block for _, block in blocks[: max(hits, default=0)]])
        self._cached |= {prefix(blocks[:n]) for n in ends}
