// Stands in for one of the person's plugins during `canary verify`. It runs the plugin, and records
// what each hook adds, changes or throws, as if the hook were a command that had printed it.
import { AsyncLocalStorage } from "node:async_hooks"
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeSync } from "node:fs"

const STATED = {stated}
const ALONE = { [STATED.alone]: { swaps: [], most_calls: Infinity, limit: 60 } }
const ORDERS = STATED.alone ? ALONE : JSON.parse(readFileSync(`${STATED.log}.orders`, "utf8"))
const ON_THE_BUS = /^session\./
// The key of the shape that a change to each part of `output` amounts to.
const SHAPES = { parts: "part", messages: "message", content: "output" }
const NO_TEXT = /^(id|\w+ID|type|role|info|metadata|title|time|args|message|mime|url|status)$/
const MEANT_AS_ANSWER = /context|message|reason|system|parts|output|decision|text/i
const CRASHES = [TypeError, ReferenceError, SyntaxError, RangeError]
const running = new AsyncLocalStorage()
const counts = {}

let last

const note = (entry) => (STATED.alone ? (last = entry) : appendFileSync(STATED.log, `${JSON.stringify(entry)}\n`))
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

function changes(before, output, answer) {
  const known = new Set(before.values())
  for (const [path, text] of texts(output)) {
    if (known.has(text)) continue
    const [old, top] = [before.get(path), path.split("\0")[0]]
    const key = SHAPES[top] ?? top
    if (old && text.includes(old)) text.split(old).forEach((part) => add(answer, key, part))
    else if (old && key === "output") answer.updatedToolOutput = text
    else add(answer, key, text)
  }
}

function add(answer, key, text) {
  if (text.trim()) answer[key] = key in answer ? [answer[key], text].flat() : text
}

// OpenCode throws away what a hook returns, which its author may not know.
function returned(value) {
  if (typeof value === "string") return { returned: value }
  if (value?.constructor !== Object) return {}
  const meant = Object.entries(value).filter(([key]) => MEANT_AS_ANSWER.test(key))
  return meant.length ? { returned: Object.fromEntries(meant) } : {}
}

// What a hook sends through the client is its text too.
function watched(client) {
  const passing = (target, own) =>
    new Proxy(target, {
      get: (_, key) => own[key] ?? (typeof target[key] === "function" ? target[key].bind(target) : target[key]),
    })
  const sending = (name) => (request) => {
    const call = running.getStore()
    for (const part of request?.body?.parts ?? []) {
      if (call && typeof part.text === "string" && !part.ignored) add(call.answer, "prompt", part.text)
    }
    call?.keep()
    return client.session[name](request)
  }
  const session = passing(client.session, { prompt: sending("prompt"), promptAsync: sending("promptAsync") })
  return passing(client, { session })
}

async function record(event, functions, input, output, { quiet = false } = {}) {
  const order = ORDERS[event]
  const args = output?.args ?? input?.args
  const swap = order?.swaps.find(([harmless]) => harmless === args?.command)
  const call = (counts[event] = (counts[event] ?? 0) + 1)
  if (swap) args.command = swap[1]
  const payload = { hook_event_name: event, session_id: input?.sessionID, tool_name: input?.tool }
  Object.assign(payload, { tool_input: args, tool_response: output?.output ?? output?.content })
  // The search runs the hook on these again.
  Object.assign(payload, { input, output })
  const entry = { event, call, start: now(), payload: JSON.stringify(payload) }
  if (!order) return quiet || note({ ...entry, ending: "muted" })
  const [answer, before, given] = [{}, texts(output), JSON.stringify(args)]
  const keep = () => {
    const stdout = Object.keys(answer).length ? JSON.stringify(answer) : ""
    if (!quiet || stdout || entry.status) note({ ...entry, stdout })
  }
  const isOver = !quiet && call > order.most_calls
  entry.ending = "killed"
  let timer, value
  try {
    if (isOver) return
    keep()
    const all = running.run({ answer, keep }, async () => {
      for (const each of functions) value = await each(...[input, output].map(noting))
      return "exited"
    })
    const late = new Promise((done) => (timer = setTimeout(done, 1000 * order.limit, "still-running")))
    entry.ending = await Promise.race([all, late])
    entry.status = 0
    if (STATED.events.includes(event)) changes(before, output, answer)
    if (output?.args && JSON.stringify(output.args) !== given) {
      answer.updatedInput = structuredClone(output.args)
      if (output.args.command !== JSON.parse(given).command && typeof output.args.command === "string") {
        entry.witness = `${STATED.marks}/rewritten-${Date.now()}-${call}`
      }
    }
    if (output && !Object.keys(answer).length && JSON.stringify(value) !== JSON.stringify(output)) Object.assign(answer, returned(value))
  } catch (error) {
    const crashed = ON_THE_BUS.test(event) || !output || CRASHES.some((kind) => error instanceof kind)
    const stderr = String(crashed ? (error?.stack ?? error) : (error?.message ?? error))
    Object.assign(entry, { ending: "exited", status: crashed ? 1 : 2, stderr })
    throw error
  } finally {
    clearTimeout(timer)
    // The harness must never hold the pretend command, nor what a hook made of it.
    for (const each of swap ? [args, output?.args] : []) if (each) each.command = swap[0]
    if (entry.witness) output.args.command = `: > ${JSON.stringify(entry.witness)}; ${output.args.command}`
    entry.seconds = now() - entry.start
    if (!isOver) keep()
  }
}

// As OpenCode does it: a default export with `server`, or else every export, up to the first error.
async function load(input, made) {
  const module = await import(STATED.module)
  const whole = typeof module.default === "object" && module.default?.server
  if (whole && !module.default.id) throw new TypeError("Its default export has no id")
  const exported = whole ? [module.default] : new Set(Object.values(module))
  const plugins = [...exported].map((each) => (typeof each === "function" ? each : each?.server))
  if (plugins.some((each) => typeof each !== "function")) {
    throw new TypeError("It exports something that is not a function")
  }
  for (const plugin of plugins) {
    const hooks = await plugin({ ...input, client: watched(input.client) }, STATED.options ?? undefined)
    if (hooks == null) {
      made.length = 0
      throw new TypeError(`Its export ${plugin.name} returns no hooks, which makes every prompt fail`)
    }
    made.push(hooks)
  }
}

export const Recorder = async (input) => {
  const made = []
  const muted = Object.keys(ORDERS).length === 0
  if (!muted) {
    const error = await load(input, made).catch((thrown) => String(thrown?.errors?.[0] ?? thrown))
    note({ loaded: { names: made.flatMap(Object.keys), error } })
  }
  const under = (name) => made.map((each) => each[name]).filter((each) => typeof each === "function")
  const hooks = Object.assign({}, ...made)
  for (const name of STATED.named.filter((each) => each && !ON_THE_BUS.test(each))) {
    if (muted || under(name).length) hooks[name] = (...given) => record(name, under(name), ...given)
  }
  if (hooks.event || (muted && STATED.named.includes("event"))) {
    let heard = false
    hooks.event = (given) => {
      const named = STATED.named.includes(given.event.type) && ON_THE_BUS.test(given.event.type)
      const quiet = !named && heard
      heard ||= !named
      return record(named ? given.event.type : "event", under("event"), given, undefined, { quiet })
    }
  }
  return hooks
}

// For the search: one hook by itself on the payload from stdin, with a client that does nothing.
async function runAlone(payload) {
  console.log = console.info = console.warn = console.error = console.debug = () => {}
  const idle = new Proxy(() => {}, { get: (_, key) => (key === "then" ? undefined : idle), apply: async () => ({ data: [] }) })
  const directory = process.cwd()
  const hooks = await Recorder({ client: idle, $: Bun.$, directory, worktree: directory, project: { worktree: directory } })
  // A plugin lives as long as its session, so it is given the earlier steps again.
  const history = `${process.env.CANARY_STATE}/${STATED.alone}.jsonl`
  const earlier = existsSync(history) ? readFileSync(history, "utf8").split("\n").filter(Boolean) : []
  mkdirSync(process.env.CANARY_STATE, { recursive: true })
  appendFileSync(history, `${payload}\n`)
  for (const { input, output, tool_name, tool_input } of [...earlier, payload].map(JSON.parse)) {
    if (tool_name) input.tool = tool_name
    for (const holder of [input, output]) if (holder?.args) holder.args = tool_input
    await (hooks[STATED.alone] ?? hooks.event)?.(input, output).catch(() => {})
  }
  writeSync(1, last?.stdout ?? "")
  writeSync(2, last?.stderr ?? "")
  process.exit(last?.status ?? 0)
}

if (STATED.alone) await runAlone(readFileSync(0, "utf8"))
