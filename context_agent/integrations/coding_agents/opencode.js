// Written by `context-agent setup opencode`, and removed by the same with `--remove`.
// It passes OpenCode's events to our hook. Nothing here may throw, or the prompt would fail.
import { spawn } from "node:child_process"

const COMMAND = []
const PATIENCE_MS = 60_000

function runHook(event) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: PATIENCE_MS }
    const child = spawn(COMMAND[0], COMMAND.slice(1), options)
    let output = ""
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    child.on("error", () => resolve("")).on("close", () => resolve(output))
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })
}

export const ContextAgent = async ({ client, directory }) => {
  let queue = Promise.resolve()

  // One at a time, so that a turn is stored before the next prompt is looked up.
  function send(name, id, prompt) {
    const work = async () => {
      const event = { hook_event_name: name, session_id: id, cwd: directory, prompt }
      const info = (await client.session.get?.({ path: { id } }))?.data ?? { id }
      if (info.parentID) return // a sub-agent's
      if (name !== "chat.message") {
        const messages = await client.session.messages({ path: { id } })
        event.session = { info, messages: messages.data }
      }
      return JSON.parse(await runHook(event)).hookSpecificOutput.additionalContext
    }
    return (queue = queue.then(work).catch(() => {}))
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await send("chat.message", sessionID, typed.map((part) => part.text).join("\n"))
      if (!text) return
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}m` // parts are sorted by their ids
      parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    event: async ({ event }) => {
      if (event.type === "session.idle" || event.type === "session.compacted")
        await send(event.type, event.properties.sessionID)
    },
    // `opencode run` waits for this, but for no handler of an event.
    dispose: () => queue,
  }
}
