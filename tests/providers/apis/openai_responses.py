"""OpenAI's Responses API, for a model that reasons before each answer."""

from tests.providers.apis import base


def items_of(body, kind):
    return [item for item in body["input"] if item.get("type") == kind]


def calls_are_valid(body):
    calls, outputs = items_of(body, "function_call"), items_of(body, "function_call_output")
    ids = [call["call_id"] for call in calls]
    yield from base.bad_calls([call["name"] for call in calls], ids)
    if sorted(ids) != sorted(output["call_id"] for output in outputs):
        yield "each function call needs exactly one output"


def reasoning_comes_back(body):
    """The API insists for an item that has its id. Here all of this turn's calls must have it."""
    items = body["input"]
    asked = max(n for n, item in enumerate(items) if item.get("role") == "user")
    has_reasoned = False
    for n, item in enumerate(items):
        if item.get("type") == "reasoning":
            has_reasoned = True
            if item.get("encrypted_content") != base.digest(item["id"]):
                yield "the encrypted content could not be verified"
        elif item.get("type") == "function_call":
            if not has_reasoned and (n > asked or "id" in item):
                yield "a function_call was provided without its required reasoning item"
        elif item.get("role") != "assistant":
            has_reasoned = False


class OpenAIResponses(base.Api):
    rules = (base.requires("model", "input"), calls_are_valid, reasoning_comes_back)

    def response(self, body, answer):
        key = base.digest(body)
        summary = [{"type": "summary_text", "text": base.THOUGHT}]
        reasoning = {"type": "reasoning", "id": f"rs_{key}", "summary": summary}
        output = [reasoning | {"encrypted_content": base.digest(reasoning["id"])}]
        status = "incomplete" if answer.stop == "length" else "completed"
        part = {"type": "output_text", "text": answer.text, "annotations": []}
        if answer.stop == "refusal":
            part = {"type": "refusal", "refusal": "I can't help with that."}
        if answer.text or answer.stop == "refusal":
            message = {"type": "message", "id": f"msg_{key}", "role": "assistant"}
            output.append(message | {"status": status, "content": [part]})
        for n, call in enumerate(answer.calls):
            item = {"type": "function_call", "id": f"fc_{key}{n}", "call_id": call.id}
            output.append(item | {"name": call.name, "arguments": answer.arguments(call)})
        is_cut = status == "incomplete"
        return {
            "id": f"resp_{key}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
        }

    def events(self, response):
        started = response | {"status": "in_progress", "output": []}
        yield {"type": "response.created", "response": started}
        for n, item in enumerate(response["output"]):
            place = {"output_index": n, "item_id": item["id"]}
            blank = {"summary": [], "content": [], "arguments": ""}
            empty = item | {key: blank[key] for key in blank.keys() & item.keys()}
            yield place | {"type": "response.output_item.added", "item": empty}
            for kind, fields in self._deltas(item):
                yield place | fields | {"type": f"response.{kind}"}
            yield place | {"type": "response.output_item.done", "item": item}
        yield {"type": f"response.{response['status']}", "response": response}

    def _deltas(self, item):
        for part in item.get("summary", ()):
            yield "reasoning_summary_part.added", {"summary_index": 0, "part": part | {"text": ""}}
            yield "reasoning_summary_text.delta", {"summary_index": 0, "delta": part["text"]}
        for piece in base.pieces(item.get("arguments", "")):
            yield "function_call_arguments.delta", {"delta": piece}
        for part in item.get("content", ()):
            if part["type"] == "refusal":
                yield "refusal.done", {"content_index": 0, "refusal": part["refusal"]}
                continue
            for piece in base.pieces(part["text"]):
                yield "output_text.delta", {"content_index": 0, "delta": piece}
            yield "output_text.done", {"content_index": 0, "text": part["text"]}
