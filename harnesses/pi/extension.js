// Written by canary. Runs each command with a JSON payload on stdin, and returns to Pi what the JSON
// that it prints stands for. A command that fails, hangs or prints anything else changes nothing.
import { spawn } from "node:child_process"

const HOOKS = {hooks}
const TIMEOUT_SECONDS = 60
const LONGEST_ANSWER = 1 << 24
const TURN_END = "agent_before_settle"

function run(hook, payload) {
  return new Promise((resolve) => {
    const input = JSON.stringify(payload)
    const grouped = process.platform !== "win32"
    const stdio = ["pipe", "pipe", "ignore"]
    const child = spawn(hook.command, { shell: true, cwd: payload.cwd, detached: grouped, stdio })
    let printed = ""
    const finish = (answer) => {
      clearTimeout(timer)
      child.stdout.destroy()
      resolve(answer)
    }
    const abandon = () => {
      try {
        process.kill(grouped ? -child.pid : child.pid, "SIGKILL")
      } catch {}
      finish("")
    }
    const timer = setTimeout(abandon, 1000 * (hook.timeout ?? TIMEOUT_SECONDS))
    child.stdout.setEncoding("utf8")
    child.stdout.on("data", (text) => (printed += text).length > LONGEST_ANSWER && abandon())
    child.on("error", () => finish(""))
    child.on("close", (status) => finish(status === 0 ? printed : ""))
    // A process that the command left behind can keep the pipe open.
    child.on("exit", (status) => setTimeout(() => finish(status === 0 ? printed : ""), 500).unref())
    child.stdin.on("error", () => {})
    child.stdin.end(input)
  }).then(JSON.parse)
}

const custom = (content) => ({ customType: "canary", content, display: false })
// The tags tell the model, and canary check, where the prompt or the tool's own output ends.
const tagged = (text) => `<hook_output>\n${text}\n</hook_output>`
const block = (text) => ({ type: "text", text })

const RESULTS = {
  message: (text) => ({ message: custom(text) }),
  system: (text, event) => ({ systemPrompt: `${event.systemPrompt ?? ""}\n\n${text}` }),
  text: (text, event) => ({ action: "transform", text: `${event.text ?? ""}\n\n${tagged(text)}` }),
  messages: (text, event) => ({
    messages: [...(event.messages ?? []), { role: "user", content: [block(text)], timestamp: Date.now() }],
  }),
  content: (text, event) => ({ content: [...(event.content ?? []), block(tagged(text))] }),
  entry: (text, event) => ({
    entries: [...(event.entries ?? []), { type: "custom_message", ...custom(text) }],
    continue: true,
  }),
  reason: (text) => ({ reason: text }),
  handled: (text) => ({ action: "handled", reason: text }),
  block: (text) => ({ block: true, reason: `Refused by a hook: ${text}` }),
}

export default function (pi) {
  // A message fires events of its own, so a hook sends one at most until the next prompt or call.
  const senders = new Set()
  let continued = false
  pi.on("input", () => void ((continued = false), senders.clear()))
  pi.on("tool_call", () => void senders.clear())

  for (const hook of HOOKS) {
    pi.on(hook.event, async (event, ctx) => {
      if (senders.has(hook) && hook.event !== TURN_END) return
      const payload = {
        pi_extension: 1,
        hook_event_name: hook.event,
        session_id: ctx.sessionManager?.getSessionId(),
        transcript_path: ctx.sessionManager?.getSessionFile(),
        cwd: ctx.cwd,
        stop_hook_active: continued,
        prompt: event.prompt ?? event.text,
        tool_name: event.toolName,
        tool_input: event.input ?? event.args,
        tool_response: event.content,
      }
      const answer = await run(hook, payload).catch(() => null)
      const has = (key) => typeof answer?.[key] === "string"
      if (has("throw")) throw new Error(`Refused by a hook: ${answer.throw}`)
      continued ||= hook.event === TURN_END && (has("entry") || has("send"))
      if (has("send")) {
        senders.add(hook)
        pi.sendMessage(custom(answer.send), { deliverAs: "steer" })
      }
      const results = Object.keys(RESULTS).filter(has).map((key) => RESULTS[key](answer[key], event))
      return results.length ? Object.assign({}, ...results) : undefined
    })
  }
}
