// Written by canary. Runs each command with a JSON payload on stdin, and applies the JSON that it
// prints. A command that fails, hangs or prints anything else changes nothing.
import { spawn } from "node:child_process"
import { randomBytes } from "node:crypto"

const HOOKS = {hooks}
const TIMEOUT_SECONDS = 60
const PROMPT_WAIT_MS = 2000
const LONGEST_ANSWER = 1 << 24
// These come through the `event` hook. Every other name is a hook of its own.
const ON_THE_BUS = /^session\./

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

// Parts are ordered by id, so a new one must sort after those of its message.
function textPart(text, message, after) {
  const id = (after?.id ?? "prt_").slice(0, 16) + "z".repeat(4) + randomBytes(5).toString("hex")
  const place = { sessionID: message?.sessionID, messageID: message?.id }
  return { id, ...place, type: "text", text, synthetic: true, metadata: { canary: true } }
}

export const Canary = async ({ client, directory, worktree }) => {
  const parents = new Map()
  const speakers = new Map()
  const continued = new Set()
  const unawaited = new Set()
  let closing = false

  const changes = {
    part(text, output) {
      output.parts ??= []
      output.parts.push(textPart(text, output.message, output.parts.at(-1)))
    },
    system(text, output) {
      ;(output.system ??= []).push(text)
    },
    message(text, output) {
      output.messages ??= []
      const info = output.messages.findLast((each) => each.info.role === "user")?.info
      output.messages.push({ info, parts: [textPart(text, info)] })
    },
    output(text, output) {
      // The tags tell the model, and canary check, where the tool's own output ends.
      const tagged = `<hook_output>\n${text}\n</hook_output>`
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: tagged })
      else output.output = `${output.output ?? ""}\n\n${tagged}`
    },
    async prompt(text, output, session, event) {
      if (closing) return
      const noReply = event !== "session.idle"
      if (!noReply) continued.add(session)
      const parts = [{ type: "text", text, synthetic: true, metadata: { canary: true } }]
      // Without the agent and the model, the session would go on with the default ones.
      const body = { ...speakers.get(session), noReply, parts }
      const sent = client.session.prompt({ path: { id: session }, body }).catch(() => {})
      await Promise.race([sent, new Promise((done) => setTimeout(done, PROMPT_WAIT_MS).unref())])
    },
  }

  async function fire(event, input, output) {
    const session = input?.sessionID ?? input?.info?.id ?? output?.messages?.[0]?.info?.sessionID
    let root = session
    while (parents.has(root)) root = parents.get(root)
    if (event === "chat.message") {
      if (output.parts.some((part) => part.metadata?.canary)) return
      continued.delete(session)
      speakers.set(session, { agent: output.message?.agent, model: output.message?.model })
    }
    // A subagent that falls idle is not the end of the turn.
    if (event === "session.idle" && root !== session) return
    const payload = {
      opencode_plugin: 1,
      hook_event_name: event,
      session_id: root,
      agent_id: root === session ? undefined : session,
      cwd: directory,
      project: worktree === "/" ? directory : worktree,
      stop_hook_active: continued.has(session),
      prompt: output?.parts?.map((part) => part.text ?? "").join("\n"),
      tool_name: input?.tool,
      tool_input: output?.args ?? input?.args,
      tool_response: output?.output ?? output?.content,
    }
    for (const hook of HOOKS.filter((each) => each.event === event)) {
      const answer = await run(hook, payload).catch(() => null)
      if (typeof answer?.throw === "string") return answer.throw
      for (const [key, change] of Object.entries(changes)) {
        if (typeof answer?.[key] === "string") await change(answer[key], output, session, event)
      }
    }
  }

  const hooks = {
    async event({ event }) {
      const info = event.properties?.info
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID)
      if (!ON_THE_BUS.test(event.type)) return
      // Nothing awaits the bus, so there is nothing to refuse.
      const firing = fire(event.type, event.properties, {}).catch(() => {})
      unawaited.add(firing)
      await firing
      unawaited.delete(firing)
    },
    // `opencode run` leaves as soon as the session is idle, while that event's command still runs.
    async dispose() {
      closing = true
      await Promise.all(unawaited)
    },
  }
  for (const name of new Set(["chat.message", ...HOOKS.map((hook) => hook.event)])) {
    if (ON_THE_BUS.test(name)) continue
    hooks[name] = async (input, output) => {
      const refusal = await fire(name, input, output).catch(() => undefined)
      if (refusal !== undefined) throw new Error(`Refused by a hook: ${refusal}`)
    }
  }
  return hooks
}
