// Stands in for one of the person's extensions during `canary verify`. It runs the extension, and
// records what each handler returns, sends or throws, as if it were a command that had printed it.
import { AsyncLocalStorage } from "node:async_hooks"
import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync, writeSync } from "node:fs"
import Module from "node:module"
import { pathToFileURL } from "node:url"

const STATED = {stated}
const ALONE = { [STATED.alone]: { swaps: [], most_calls: Infinity, limit: 60 } }
const ORDERS = STATED.alone ? ALONE : JSON.parse(readFileSync(`${STATED.log}.orders`, "utf8"))
// The key of the shape that a new text in each part of an event or a result amounts to.
const SHAPES = { systemPrompt: "system", systemPromptOptions: "system", entries: "entry" }
const NO_TEXT = /^(id|\w+Id|type|customType|role|action|details|input|args|mimeType|data|toolName)$/
const MEANT_AS_ANSWER = /context|message|reason|system|content|entries|output|decision|text/i
const CRASHES = [TypeError, ReferenceError, SyntaxError, RangeError]
const running = new AsyncLocalStorage()
const counts = {}
const notes = []

const note = (entry) => (STATED.alone ? notes.push(entry) : appendFileSync(STATED.log, `${JSON.stringify(entry)}\n`))
const now = () => Date.now() / 1000
const noting = (value) => (STATED.alone && globalThis.__canary?.fields(value)) || value

function texts(value, path = [], found = new Map()) {
  if (typeof value === "string") found.set(path.join("\0"), value)
  else if (value && typeof value === "object" && path.length < 12) {
    for (const [key, inner] of Object.entries(value)) {
      if (!NO_TEXT.test(key)) texts(inner, [...path, key], found)
    }
  }
  return found
}

function add(answer, key, text) {
  if (text.trim() && ![answer[key]].flat().includes(text)) answer[key] = key in answer ? [answer[key], text].flat() : text
}

function changes(before, after, answer) {
  const [known, current] = [new Set(before.values()), texts(after)]
  for (const [path, text] of current) {
    const [old, top] = [before.get(path), path.split("\0")[0]]
    if (known.has(text) || !MEANT_AS_ANSWER.test(top)) continue
    const key = SHAPES[top] ?? top
    if (old && text.includes(old)) text.split(old).forEach((part) => add(answer, key, part))
    else if (old && key === "content" && ![...current.values()].includes(old)) answer.updatedToolOutput = text
    else add(answer, key, text)
  }
}

// The search changes these fields, and runs the handler on them again.
function payloadOf(name, event, ctx) {
  const { input, content, prompt, text, messages, context, systemPrompt, systemPromptOptions, payload, ...rest } = event
  const response = content?.map?.((part) => part.text ?? "").join("\n")
  const session = { session_id: ctx.sessionManager?.getSessionId(), cwd: ctx.cwd }
  const call = { tool_name: event.toolName, tool_input: input, tool_response: response }
  return JSON.stringify({ hook_event_name: name, ...session, prompt: prompt ?? text, ...call, event: rest })
}

async function record(name, handler, event, ctx) {
  const [order, args] = [ORDERS[name], event.input]
  const swap = order?.swaps.find(([harmless]) => harmless === args?.command)
  const call = (counts[name] = (counts[name] ?? 0) + 1)
  if (swap) args.command = swap[1]
  const entry = { event: name, call, start: now(), payload: payloadOf(name, event, ctx) }
  if (!order) return void note({ ...entry, ending: "muted" })
  const [answer, before, given] = [{}, texts(event), JSON.stringify(args)]
  const keep = () => note({ ...entry, stdout: Object.keys(answer).length ? JSON.stringify(answer) : "" })
  const isOver = call > order.most_calls
  entry.ending = "killed"
  let timer, value
  try {
    if (isOver) return
    keep()
    const done = running.run({ answer, keep }, async () => ((value = await handler(noting(event), ctx)), "exited"))
    const late = new Promise((resolve) => (timer = setTimeout(resolve, 1000 * order.limit, "still-running")))
    entry.ending = await Promise.race([done, late])
    entry.status = 0
    if (value?.block || value?.action === "handled") Object.assign(entry, { status: 2, stderr: String(value.reason ?? "") })
    else changes(before, typeof value === "string" ? { message: value } : value, answer)
    changes(before, event, answer)
    if (name === "tool_call" && JSON.stringify(event.input) !== given) {
      answer.updatedInput = JSON.parse(JSON.stringify(event.input))
      if (args.command !== JSON.parse(given).command && typeof args.command === "string") {
        entry.witness = `${STATED.marks}/rewritten-${Date.now()}-${call}`
      }
    }
    return value
  } catch (error) {
    const crashed = name !== "tool_call" || CRASHES.some((kind) => error instanceof kind)
    const stderr = String(crashed ? (error?.stack ?? error) : (error?.message ?? error))
    Object.assign(entry, { ending: "exited", status: crashed ? 1 : 2, stderr })
    throw error
  } finally {
    clearTimeout(timer)
    // The harness must never hold the pretend command, nor what a handler made of it.
    for (const each of swap ? [args, event.input] : []) if (each) each.command = swap[0]
    if (entry.witness) args.command = `: > ${JSON.stringify(entry.witness)}; ${args.command}`
    entry.seconds = now() - entry.start
    if (!isOver) keep()
  }
}

// What a handler sends through the API is its text too.
function watched(pi, names) {
  const sending = (name, contentOf) => (message, options) => {
    const call = running.getStore()
    for (const text of call ? texts(contentOf(message)).values() : []) add(call.answer, "send", text)
    call?.keep()
    return pi[name](message, options)
  }
  const own = {
    on(name, handler) {
      names.push(name)
      return pi.on(name, STATED.named.includes(name) ? (...given) => record(name, handler, ...given) : handler)
    },
    sendMessage: sending("sendMessage", (message) => message?.content),
    sendUserMessage: sending("sendUserMessage", (content) => content),
  }
  return new Proxy({}, { get: (_, key) => (Object.hasOwn(own, key) ? own[key] : pi[key]) })
}

export default async function Recorder(pi) {
  if (Object.keys(ORDERS).length === 0) {
    for (const name of STATED.named.filter(Boolean)) pi.on(name, (...given) => record(name, null, ...given))
    return
  }
  const names = []
  try {
    const module = await import(STATED.module)
    const factory = module.default ?? module
    if (typeof factory !== "function") throw new TypeError("Its default export is not a function")
    await factory(watched(pi, names))
  } catch (error) {
    // Pi would not start at all, and nothing could be learnt of the other extensions.
    return void note({ loaded: { names: [], error: String(error) } })
  }
  note({ loaded: { names } })
}

// Pi lends its own packages to an extension, and lets it leave out the ending of a file.
function resolveAsPiDoes() {
  const parentURL = pathToFileURL(realpathSync(STATED.program)).href
  Module.registerHooks({
    resolve(name, context, next) {
      const stem = name.replace(/\.js$/, "")
      const own = name.replace("@mariozechner/", "@earendil-works/").replace("@sinclair/", "")
      const others = name[0] === "." ? [".ts", ".js", "/index.ts", "/index.js"].map((ending) => [stem + ending, context]) : [[own, { ...context, parentURL }]]
      let failure
      for (const attempt of [[name, { ...context }], ...others]) {
        try {
          return next(...attempt)
        } catch (error) {
          failure ??= error
        }
      }
      throw failure
    },
  })
}

// For the search: one event's handlers on the payload from stdin, with an API that does nothing.
async function runAlone(payload) {
  console.log = console.info = console.warn = console.error = console.debug = () => {}
  const idle = new Proxy(() => {}, { get: (_, key) => (key === "then" ? undefined : idle), apply: () => undefined })
  const having = (own) => new Proxy(own, { get: (_, key) => (key in own ? own[key] : idle) })
  const handlers = []
  const lists = { getEntries: () => [], getBranch: () => [] }
  const ctx = having({ cwd: process.cwd(), hasUI: false, sessionManager: having(lists) })
  resolveAsPiDoes()
  await Recorder(having({ on: (name, handler) => name === STATED.alone && handlers.push(handler) }))
  // An extension lives as long as its session, so it is given the earlier steps again.
  const history = `${process.env.CANARY_STATE}/${STATED.alone}.jsonl`
  const earlier = existsSync(history) ? readFileSync(history, "utf8").split("\n").filter(Boolean) : []
  mkdirSync(process.env.CANARY_STATE, { recursive: true })
  appendFileSync(history, `${payload}\n`)
  const error = notes[0].loaded.error
  for (const sent of [...earlier, payload].map((line) => JSON.parse(line))) {
    const texts = { prompt: sent.prompt, text: sent.prompt, systemPrompt: "", messages: [] }
    const call = { toolName: sent.tool_name, input: sent.tool_input, content: [{ type: "text", text: sent.tool_response ?? "" }] }
    notes.length = 0
    for (const handler of handlers) await handler({ ...sent.event, ...(sent.tool_name ? call : texts) }, ctx).catch(() => {})
  }
  const last = notes.findLast((each) => each.status) ?? notes.findLast((each) => each.stdout)
  writeSync(1, last?.stdout ?? "")
  writeSync(2, error ?? last?.stderr ?? "")
  process.exit(error ? 1 : (last?.status ?? 0))
}

if (STATED.alone) runAlone(readFileSync(0, "utf8"))
