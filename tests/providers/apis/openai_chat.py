"""OpenAI's Chat Completions, with the rules that compatible servers add."""

from tests.providers.apis import base


def each_tool_call_has_one_result(body):
    waiting = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                yield "a tool message answers no call"
            waiting.discard(message.get("tool_call_id"))
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    if waiting:
        yield "a tool call has no result"


def calls_are_valid(body):
    calls = [call for message in body["messages"] for call in message.get("tool_calls") or ()]
    return base.bad_calls([c["function"]["name"] for c in calls], [c["id"] for c in calls])


def strict_schemas_are_closed(body):
    formats = [tool["function"] for tool in body.get("tools", ())]
    formats.append(body.get("response_format", {}).get("json_schema", {}))
    for each in formats:
        if each.get("strict"):
            schema = each.get("schema") or each["parameters"]
            optional = schema["properties"].keys() - set(schema.get("required", ()))
            if optional or schema.get("additionalProperties") is not False:
                yield "a strict schema must require all its properties, and forbid others"


def blocks_are_its_own(body):
    for message in body["messages"]:
        for block in message["content"] if isinstance(message.get("content"), list) else ():
            if block["type"] not in ("text", "image_url") or "cache_control" in block:
                yield f"unknown content block {block}"


class OpenAIChat(base.Api):
    rules = (
        base.requires("model", "messages"),
        base.roles_are("system", "developer", "user", "assistant", "tool"),
        base.fields_are("role", "content", "name", "refusal", "tool_calls", "tool_call_id"),
        base.messages_have_content,
        blocks_are_its_own,
        each_tool_call_has_one_result,
        calls_are_valid,
        base.roles_alternate,
        strict_schemas_are_closed,
    )

    def response(self, body, answer):
        message = {"role": "assistant", "content": answer.text or None, "refusal": None}
        finish = "length" if answer.stop == "length" else "tool_calls" if answer.calls else "stop"
        if answer.stop == "refusal":
            message["refusal"] = "I can't help with that."
        for call in answer.calls:
            function = {"name": call.name, "arguments": answer.arguments(call)}
            listed = {"id": call.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(listed)
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }

    def events(self, response):
        (choice,) = response["choices"]
        message = choice["message"]
        deltas = [{"role": "assistant", "refusal": message["refusal"]}]
        deltas += [{"content": piece} for piece in base.pieces(message["content"] or "")]
        for n, call in enumerate(message.get("tool_calls", ())):
            first = call | {"index": n, "function": call["function"] | {"arguments": ""}}
            rest = base.pieces(call["function"]["arguments"])
            parts = [first, *({"index": n, "function": {"arguments": each}} for each in rest)]
            deltas += [{"tool_calls": [part]} for part in parts]
        chunk = response | {"object": "chat.completion.chunk", "usage": None}
        for delta in deltas:
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        yield chunk | {"choices": [last], "usage": response["usage"]}
