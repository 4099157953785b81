"""Small records in each tool's format."""

MARCH = 1_709_283_600  # 2024-03-01T09:00:00Z


def talk(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def node(parent, role, content, *, time=MARCH + 60.5, name=None, **fields):
    content = content if isinstance(content, dict) else {"content_type": "text", "parts": [content]}
    author = {"role": role, "name": name}
    message = {"author": author, "create_time": time, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | fields}


def chatgpt(key="c1", **fields):
    hidden = {"is_visually_hidden_from_conversation": True}
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://f"}
    thought = {"summary": "Counting", "content": "Ten frames a box."}
    mapping = {
        "root": {"parent": None, "message": None},
        "sys": node("root", "system", "", time=None, metadata=hidden),
        "me": node("sys", "user", {"content_type": "user_editable_context", "user_profile": "x"}),
        "ask": node("me", "user", {"content_type": "multimodal_text", "parts": [photo, "Frames?"]}),
        "think": node("ask", "assistant", {"content_type": "thoughts", "thoughts": [thought]}),
        "run": node("think", "assistant", {"content_type": "code", "text": "3*10"}),
        "out": node(
            "run", "tool", {"content_type": "execution_output", "text": "30"}, name="python"
        ),
        "say": node("out", "assistant", "Thirty.\ue200cite\ue202turn0search0\ue201", time=None),
        "other": node("ask", "assistant", "A rejected answer.", time=MARCH + 90),
    }
    mapping["run"]["message"]["recipient"] = "python"
    times = {"create_time": MARCH, "update_time": MARCH + 600}
    return {"id": key, "title": "Hive", "mapping": mapping, "current_node": "say"} | times | fields


def claude(**fields):
    blocks = [
        {"type": "thinking", "thinking": "Look it up."},
        {"type": "text", "text": "One moment."},
        {"type": "tool_use", "id": None, "name": "web_search", "input": {"query": "swarm"}},
        {"type": "tool_result", "name": "web_search", "content": [{"type": "text", "text": "May"}]},
        {"type": "token_budget"},
        {"type": "text", "text": "In May."},
    ]
    question = {
        "uuid": "m1",
        "sender": "human",
        "text": "When do bees swarm?",
        "content": [],
        "created_at": "2024-03-01T09:01:00.123456Z",
        "attachments": [{"file_name": "log.txt", "extracted_content": "Queen seen."}],
        "files": [{"file_name": "log.txt"}, {"file_name": "hive.png"}],
    }
    answer = {"uuid": "m2", "sender": "assistant", "text": "Not supported.", "content": blocks}
    head = {"uuid": "u1", "name": "Swarms", "created_at": "2024-03-01T09:00:00Z"}
    return head | {"summary": "About swarming.", "chat_messages": [question, answer]} | fields


def tunacode(**fields):
    call = {"type": "tool_call", "id": "k1", "name": "read_file", "arguments": {"path": "a.toml"}}
    result = {"tool_call_id": "k1", "tool_name": "read_file", "is_error": True}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Port?"}], "timestamp": MARCH * 1000},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Read it."}, call]},
        {"role": "tool_result", "content": [{"type": "text", "text": "No file"}], **result},
        {
            "role": "assistant",
            "content": [{"type": "text", "text": "Unknown."}],
            "timestamp": MARCH,
        },
    ]
    return {
        "version": 1,
        "session_id": "t1",
        "project_id": "p1",
        "created_at": "2024-03-01T08:00:00+00:00",
        "last_modified": "2024-03-02T08:00:00+00:00",
        "current_model": "acme:small",
        "session_total_usage": {"input": 90, "output": 10},
        "thoughts": ["Check the port."],
        "messages": messages,
        "compaction": {"summary": "## Goal\nA hive monitor."},
    } | fields


def kader(state=None):
    """A session's files, by their paths."""
    call = {
        "id": "k1",
        "type": "function",
        "function": {"name": "weigh", "arguments": '{"hive": 2}'},
    }
    work = [
        *talk("Weigh hive 2"),
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "41 kg", "tool_call_id": "k1"},
    ]
    head = {"session_id": "k", "agent_id": "keeper", "title": "Weights"}
    return {
        "k/session.json": head | {"created_at": "2024-03-01T09:00:00.5+00:00"},
        "k/state.json": {"agent_id": "keeper", "state": state or {"hives": 3}},
        "k/conversation.json": {"messages": talk("How heavy?", "41 kg.")},
        "k/executors/checkpoint.md": "- Weighed all hives.\n",
        "k/executors/scale-1/checkpoint.md": "- Weighed hive 2.\n",
        "k/executors/scale-1/conversation.json": {"messages": work},
    }
