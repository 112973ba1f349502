// Runs one hook of a mod by itself, for the search, on the event that is on stdin. It prints what
// the hook answers. Its `$` is a stand-in, so it only proposes triggers: the harness judges them.
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import { registerHooks, stripTypeScriptTypes } from "node:module"
import { fileURLToPath, pathToFileURL } from "node:url"
import { crash, outcome } from "./recorder.mjs"

const STATED = {stated}
const ENDINGS = ["", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".mts", "/index.ts", "/index.js"]
const HELPERS = "export const atom = (v) => v, read = () => {}, update = () => {}, derive = () => {}, memberOf = () => {}"
const { existsSync, readFileSync, statSync } = globalThis.__canary?.real ?? fs
const watch = globalThis.__canary ?? { copyOf: (file) => file, fields: (value) => value, reach() {} }
const said = []

process.removeAllListeners("warning")
console.log = console.info = console.warn = console.error = console.debug = () => {}
registerHooks({
  resolve(name, context, usual) {
    if (name === "claude-code") return { url: `data:text/javascript,${HELPERS}`, shortCircuit: true }
    if (!name.startsWith(".")) return usual(name, context)
    const path = fileURLToPath(new URL(name, context.parentURL))
    const files = [path, path.replace(/\.js$/, "")].flatMap((stem) => ENDINGS.map((end) => stem + end))
    const file = files.find((each) => existsSync(each) && statSync(each).isFile())
    return file ? { url: pathToFileURL(file).href, shortCircuit: true } : usual(name, context)
  },
  load(url, context, usual) {
    if (!/^file:.*\.[cm]?[jt]sx?$/.test(url)) return usual(url, context)
    const text = readFileSync(watch.copyOf(fileURLToPath(url)), "utf8")
    const source = /tsx?$/.test(url) ? stripTypeScriptTypes(text, { mode: /\benum \w+ \{/.test(text) ? "transform" : "strip" }) : text
    return { format: "module", source, shortCircuit: true }
  },
})

function standIn() {
  const store = new Map()
  const run = async (words, { cwd } = {}) => {
    const { status, stdout, stderr } = spawnSync(words[0], words.slice(1), { cwd, encoding: "utf8" })
    return { exitCode: status ?? 127, stdout: stdout ?? "", stderr: stderr ?? "" }
  }
  const nouns = {
    plugin: { name: STATED.name, root: STATED.root },
    fs: {
      exists: async (file) => fs.existsSync(file),
      read: async (file) => fs.readFileSync(file, "utf8"),
      write: async (file, text) => fs.writeFileSync(file, text),
    },
    store: { get: async (key) => store.get(key), set: async (key, value) => void store.set(key, value) },
    env: { get: async (name) => process.env[name] },
    process: { run },
    clock: { now: () => Date.now(), after: (_, then) => then() },
    session: {
      cwd: async () => process.cwd(),
      root: async () => process.cwd(),
      id: async () => "canary",
      messages: async () => [],
      append: async ({ message }) => void (message.type !== "system" && said.push(message.content)),
    },
    prompt: { submit: async ({ text }) => void said.push(text) },
    ui: { ask: () => Promise.reject(new Error("AskUserQuestion needs a person")) },
  }
  const filled = (noun) => new Proxy(noun, { get: (own, key) => own[key] ?? (async () => {}) })
  return new Proxy(nouns, { get: (all, name) => filled(all[name] ?? {}) })
}

function fits(wanted, value) {
  if (Array.isArray(wanted)) return wanted.some((each) => fits(each, value))
  if (wanted instanceof RegExp) return typeof value === "string" && wanted.test(value)
  if (wanted && typeof wanted === "object") return Object.entries(wanted).every(([key, each]) => fits(each, value?.[key]))
  return [wanted].includes(value)
}

const [own, starting] = [[], []]
function on(event, ...given) {
  const entry = { hook: given.at(-1), matcher: given.length > 1 ? given[0] : {} }
  if (event === STATED.event && new Error().stack.includes(`${STATED.file}:${STATED.line}:`)) own.push(entry)
  else if (event === "session.start") starting.push(entry.hook)
  return { catch: (fallback) => void (entry.fallback = fallback) }
}

async function call($, { tool_response, next_gives, ...event }) {
  const e = watch.fields(structuredClone(event))
  let passed, inner
  const next = async (fresh) => ((passed = fresh), (inner = next_gives ?? {}))
  Object.assign(next, { event: STATED.event, is: (name) => name === STATED.event })
  watch.reach(STATED.path, STATED.line, STATED.column)
  const { hook, fallback } = own.find((each) => fits(each.matcher, event)) ?? {}
  if (!hook) return { status: 0 }
  try {
    const returned = await hook($, e, next)
    return outcome(STATED.event, event, passed && { ...passed }, inner, returned)
  } catch (error) {
    if (!fallback || error?.name !== "Error") return crash(error)
    const returned = await fallback($, e, Object.assign(next, { error, called: Boolean(passed) }))
    return outcome(STATED.event, event, passed, inner, returned)
  }
}

const $ = standIn()
const payload = readFileSync(0, "utf8")
;(await import(pathToFileURL(STATED.entry))).register(on, STATED.options)
for (const hook of starting) await Promise.resolve(hook($, { cwd: process.cwd() }, async (e) => e)).catch(() => {})
// A mod lives as long as its session, so it is given the earlier steps again.
const history = `${process.env.CANARY_STATE}/${STATED.line}.jsonl`
const earlier = existsSync(history) ? readFileSync(history, "utf8").split("\n").filter(Boolean) : []
fs.mkdirSync(process.env.CANARY_STATE, { recursive: true })
fs.appendFileSync(history, `${payload}\n`)
for (const each of earlier) await call($, JSON.parse(each))
said.length = 0
const { status, stdout, stderr } = await call($, JSON.parse(payload))
fs.writeSync(1, stdout || (said.length && !status ? JSON.stringify({ sent: said }) : ""))
fs.writeSync(2, stderr ?? "")
process.exit(status)
