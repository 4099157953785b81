"""Transcripts as each client writes them, with its wrappers, tool output and summaries."""

import json
import sqlite3
from contextlib import closing

DAY = "2026-03-02"
DUMP = "def every_line_of_a_file(): ..."
NOISE = "words that nobody typed"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def at(turn):
    return f"{DAY}T09:{turn:02}:00.000Z"


def claude_code(session, turns, cwd="/work"):
    def record(kind, content, key, **more):
        fields = {"uuid": f"{key}-{n}", "sessionId": session, "timestamp": at(n), "cwd": cwd}
        return {"type": kind, "message": {"role": kind, "content": content}} | fields | more

    records = [{"type": "queue-operation", "operation": "enqueue", "sessionId": session}]
    for n, (prompt, reply) in enumerate(turns):  # noqa: B007
        write = {"file_path": "src/cart.py", "content": DUMP}
        shell = {"command": f"cat > notes.txt <<EOF\n{DUMP}\nEOF"}
        records += [
            record(
                "user",
                "<command-name>/model</command-name>\n<command-args></command-args>",
                "a",
            ),
            record("user", NOISE, "b", isMeta=True),
            record("user", f"<system-reminder>\n{NOISE}\n</system-reminder>\n{prompt}", "c"),
            record("attachment", None, "d", attachment={"type": "hook_additional_context"}),
            record("assistant", [{"type": "thinking", "thinking": NOISE}], "e"),
            record("assistant", [{"type": "tool_use", "name": "Write", "input": write}], "f"),
            record("assistant", [{"type": "tool_use", "name": "Bash", "input": shell}], "g"),
            record("user", [{"type": "tool_result", "content": DUMP}], "h"),
            record("user", NOISE, "i", origin={"kind": "task-notification"}),
            record("user", NOISE, "j", isSidechain=True),
            record("user", NOISE, "k", isCompactSummary=True),
            record("assistant", [{"type": "text", "text": reply}], "l"),
        ]
    return lines(records)


def codex(session, turns, cwd="/work", **meta):
    def record(kind, **payload):
        return {"timestamp": at(n), "type": kind, "payload": payload}

    def item(kind, **fields):
        return record("event_msg", type="item_completed", item={"type": kind, **fields})

    n = 0
    records = [record("session_meta", id=session, cwd=cwd, **meta)]
    for n, (prompt, reply) in enumerate(turns):  # noqa: B007
        patch = f"*** Begin Patch\n*** Add File: src/cart.py\n+{DUMP}\n*** End Patch"
        records += [
            record("response_item", type="message", role="user", content=[{"text": NOISE}]),
            record("response_item", type="message", role="user", content=[{"text": prompt}]),
            item("UserMessage", content=[{"type": "text", "text": prompt}]),
            record("response_item", type="custom_tool_call", name="apply_patch", input=patch),
            item("CommandExecution", command=["bash", "-lc", "ls"], aggregated_output=DUMP),
            item("AgentMessage", content=[{"type": "Text", "text": reply}]),
            record("compacted", message=NOISE, replacement_history=[{"text": prompt}]),
        ]
    return lines(records)


def gemini(session, turns, cwd=None, kind="main"):
    def message(key, kind, content, **more):
        return {"id": f"{key}{n}", "timestamp": at(n), "type": kind, "content": content} | more

    records = [{"sessionId": session, "projectHash": "0", "kind": kind}]
    for n, (prompt, reply) in enumerate(turns):
        call = {"name": "write_file", "args": {"file_path": "src/cart.py", "content": DUMP}}
        records += [
            message("a", "user", [{"text": f"<session_context>\n{NOISE}\n</session_context>"}]),
            message("b", "user", [{"text": f"{prompt}\n\n<hook_context>{NOISE}</hook_context>"}]),
            {"$set": {"lastUpdated": at(n)}},
            message("c", "gemini", ""),
            message("c", "gemini", "", toolCalls=[call | {"result": DUMP}]),
            message("d", "user", [{"functionResponse": {"response": DUMP}}]),
            message("e", "info", NOISE),
            message("f", "gemini", reply),
            {"$patch": {"removeIds": [f"b{n}"]}},
        ]
    return lines(records)


def opencode(session, turns, cwd="/work", **info):
    def message(role, *parts, **more):
        created = 1772442000000 + 60_000 * n + len(messages)
        return {"info": {"role": role, "time": {"created": created}} | more, "parts": parts}

    def text(words, **more):
        return {"type": "text", "text": words} | more

    messages = []
    for n, (prompt, reply) in enumerate(turns):  # noqa: B007
        state = {"input": {"filePath": "src/cart.py", "content": DUMP}, "output": DUMP}
        messages.append(message("user", text(f'"{prompt}"'), text(NOISE, synthetic=True)))
        messages.append(message("assistant", {"type": "tool", "tool": "write", "state": state}))
        messages.append(message("assistant", text(reply), {"type": "reasoning", "text": NOISE}))
        messages.append(message("assistant", text(NOISE), summary=True))
    return json.dumps({"info": {"id": session, "directory": cwd} | info, "messages": messages})


def opencode_database(path, *exports):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create table session (id, parent_id, directory)")
        database.execute("create table message (id, session_id, time_created, data)")
        database.execute("create table part (id integer primary key, message_id, data)")
        for export in map(json.loads, exports):
            info = export["info"]
            row = info["id"], info.get("parentID"), info["directory"]
            database.execute("insert into session values (?, ?, ?)", row)
            for n, message in enumerate(export["messages"]):
                key, created = f"{info['id']}/{n}", message["info"]["time"]["created"]
                row = key, info["id"], created, json.dumps(message["info"])
                database.execute("insert into message values (?, ?, ?, ?)", row)
                parts = [(key, json.dumps(part)) for part in message["parts"]]
                database.executemany("insert into part values (null, ?, ?)", parts)


WRITERS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode}
