// Goes into a copy of the person's mod during `canary verify`, where it stands around each hook.
// It records what the hook adds, changes or throws, as if it were a command that had printed it.
// A mod has no Node, so the files are written through the hook's own `$`.
const STATED = {stated}
const NO_TEXT = /^(id|\w+(Id|_id)|uuid|type|role|scope|name|kind|origin|provider|filePath|door|cwd)$/
const MEANT_AS_ANSWER = /context|message|reason|hookSpecificOutput/i
const REFUSALS = ["deny", "block", "drop"]
const CRASHES = ["TypeError", "ReferenceError", "SyntaxError", "RangeError"]
const counts = {}
const failed = {}
let latest

// The clock is cut to milliseconds, and a run must not seem to begin before its call was asked for.
const now = () => (Date.now() + 1) / 1000
const words = (text) => ` ${(text.match(/[\p{L}\p{N}_]+/gu) ?? []).join(" ")} `
const isTable = (value) => value && typeof value === "object" && !Array.isArray(value)

function texts(value, found = []) {
  if (typeof value === "string" && value.trim()) found.push(value)
  else if (value && typeof value === "object")
    for (const [key, inner] of Object.entries(value)) if (!NO_TEXT.test(key)) texts(inner, found)
  return found
}

function changed(old, fresh) {
  const differs = ([key, value]) => JSON.stringify(value) !== JSON.stringify(old?.[key])
  return Object.fromEntries(Object.entries(isTable(fresh) ? fresh : {}).filter(differs))
}

// The words that are new in each key. `replaced` gets the texts that are no longer as they were.
function added(old, fresh, known, replaced) {
  const answer = {}
  for (const [key, value] of Object.entries(fresh).filter(([key]) => !NO_TEXT.test(key))) {
    const kept = texts(value)
    const gone = texts(old?.[key]).filter((each) => !kept.includes(each))
    const parts = kept
      .filter((each) => !known.has(each) && !gone.some((was) => words(was).includes(words(each))))
      .flatMap((each) => gone.reduce((all, was) => all.flatMap((part) => part.split(was)), [each]))
      .filter((each) => words(each).trim())
    replaced.push(...gone)
    if (parts.length) answer[key] = isTable(value) && !gone.length && !old?.[key] ? value : parts
  }
  return answer
}

// `passed` is what the hook gave to `next`, and `inner` is what that gave back.
export function outcome(event, e, passed, inner, returned) {
  const rule = STATED.events[event]
  const [forward, own] = [changed(e, passed), returned === inner ? {} : changed(inner, returned)]
  if (!rule) return { status: 0, unjudged: Object.keys({ ...forward, ...own }).length > 0 }
  const answer = {}
  const refusal = REFUSALS.find((key) => own[key])
  if (refusal && !(rule.sees_result && passed && refusal === "deny")) {
    const reason = typeof own[refusal] === "string" ? own[refusal] : (own.reason ?? "")
    return { status: 2, stderr: String(reason) }
  }
  if (rule.role === "before-tool" && passed) {
    const keys = Object.keys(forward).filter((key) => key in e || !MEANT_AS_ANSWER.test(key))
    if (keys.length) answer.updatedInput = Object.fromEntries(keys.map((key) => [key, forward[key]]))
    for (const key of keys) delete forward[key]
  }
  if (rule.sees_result && passed && (refusal || "result" in own || "text" in own)) {
    answer.updatedToolOutput = own.deny ?? own.result ?? own.text
    for (const key of ["deny", "result", "text"]) delete own[key]
  }
  for (const key of ["decision", "updatedInput", "updatedToolOutput"]) {
    const value = key === "decision" && returned !== inner ? returned?.decision : own[key]
    if (value !== undefined) answer[key] = value
    delete own[key]
  }
  if (own.allow === true) answer.decision = "allow"
  if (own.ask) Object.assign(answer, { decision: "ask", reason: own.ask })
  for (const key of ["ask", ...rule.for_the_person]) {
    if (own[key] && key !== "ask" && own[key] !== e.answer) answer.systemMessage = own[key]
    delete own[key]
  }
  const replaced = []
  const before = added(e, forward, new Set(texts(e)), replaced)
  if (Object.keys(before).length) answer.next = before
  Object.assign(answer, added(inner ?? e, own, new Set(texts([e, inner])), replaced))
  return { status: 0, replaced, stdout: Object.keys(answer).length ? JSON.stringify(answer) : "" }
}

export function crash(error) {
  // With nobody at a terminal, a question cannot be asked.
  const lacked = /AskUserQuestion/.test(error?.message) ? "a person to answer its question" : null
  return { status: 1, stderr: String(error?.stack).startsWith(error) ? error.stack : String(error), lacked }
}

function withSent(entry, said) {
  if (!said.length || entry.status) return entry
  return { ...entry, stdout: JSON.stringify({ ...JSON.parse(entry.stdout || "{}"), sent: said }) }
}

async function run(entry, order, write, e, next, hook) {
  const swap = order?.swaps.find(([harmless]) => harmless === e.command)
  const given = swap ? Object.freeze({ ...e, command: swap[1] }) : e
  const file = `${STATED.log}.${entry.event}.${entry.start}.${entry.call}.jsonl`
  const said = []
  let passed, inner
  const keep = async () => {
    const payload = JSON.stringify({ ...given, tool_response: inner?.result, next_gives: inner })
    const isNews = entry.call <= STATED.most_records || entry.stdout || entry.status
    try {
      if (isNews) await write(file, `${JSON.stringify({ ...withSent(entry, said), payload })}\n`)
    } catch {}
  }
  const onwards = async (fresh) => {
    passed = fresh
    // The harness must never hold the pretend command, nor what a hook made of it.
    let command = swap ? e.command : fresh?.command
    if (e.tool && typeof fresh?.command === "string" && fresh.command !== given.command) {
      entry.witness = `${STATED.marks}/rewritten-${entry.start}-${entry.call}`
      command = `: > ${JSON.stringify(entry.witness)}; ${command}`
    }
    return (inner = await next(command === fresh?.command ? fresh : { ...fresh, command }))
  }
  await keep()
  if (!order) return onwards(e).finally(keep)
  latest = { said, keep }
  try {
    const returned = await hook(null, given, new Proxy(next, { apply: (_, __, [to]) => onwards(to) }))
    Object.assign(entry, outcome(next.event, given, passed, inner, returned))
    return returned
  } catch (error) {
    Object.assign(entry, crash(error))
    failed[entry.event] = { entry: { ...entry }, error }
    throw error
  } finally {
    Object.assign(entry, { ending: next.signal?.aborted ? "killed" : "exited", seconds: now() - entry.start })
    await keep()
  }
}

export function recorded(key, write, e, next, hook) {
  const order = STATED.orders[key]
  const call = (counts[key] = (counts[key] ?? 0) + 1)
  const isOurs = String(e?.path).startsWith(STATED.log)
  if (isOurs || (order && next.event.endsWith("Stop") && call > order.most_calls)) return next(e)
  const entry = { event: key, call, start: now(), ending: order ? "killed" : "muted" }
  return run(entry, order, write, e, next, hook)
}

// What `.catch` answers is the hook's answer, unless the error is a plain mistake.
export function recovered(key, write, e, next, hook) {
  const { entry, error } = failed[key] ?? {}
  delete failed[key]
  if (!entry || CRASHES.includes(error?.name)) return hook(null, e, next)
  return run({ ...entry, stderr: "", lacked: null }, STATED.orders[key], write, e, next, hook)
}

// What a hook sends through `$` is its text too.
export function sent(request) {
  if (request?.message?.type !== "system") latest?.said.push(...texts(request))
  latest?.keep()
  return request
}

// For the launch in which the search takes its samples, with harmless calls.
export const widened = (matcher) => ("tool" in matcher ? { tool: matcher.tool } : {})
