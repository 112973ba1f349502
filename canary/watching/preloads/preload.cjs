// Notes what a JavaScript hook tests and looks for. canary/watching/reading.py reads the notes.
// canary/watching/javascript.py puts the calls to `__canary` into a copy of each of its files.
"use strict";
const fs = require("fs");
const path = require("path");
const Module = require("module");
const { fileURLToPath } = require("url");
const real = { ...fs };
const { includes } = String.prototype;
const { has } = Set.prototype;
const { exec } = RegExp.prototype;
const LONGEST = 4000, MOST_MEMBERS = 200, MOST_AT_A_PLACE = 1000;
const MARK = "canary_value"; // a key that every document has which canary makes up
const SESSION = "5e55104d"; // how the id of each session of the search opens
const roots = (process.env.CANARY_WATCHED || "").split(":");
const isInline = process._eval != null;
const written = new Set(), times = new Map();
let notes, place, isArmed = false, isNoting = false;

function isOwn(file) {
  const inside = roots.filter((root) => file.slice(0, root.length + 1) === `${root}/`);
  return inside.some((root) => !includes.call(file.slice(root.length), "/node_modules/"));
}

function write(...note) {
  const line = `\x1e${JSON.stringify(note)}\n`;
  if (has.call(written, line)) return;
  written.add(line);
  real.writeSync((notes ??= real.openSync(`${__dirname}/notes`, "a")), line);
}

// A note must never change what the hook does, nor slow a long loop for ever.
function quietly(noting) {
  if (isNoting || !place) return;
  isNoting = true;
  try {
    const key = place.join();
    times.set(key, (times.get(key) || 0) + 1);
    if (times.get(key) <= MOST_AT_A_PLACE) noting();
  } catch {
    // The hook goes on with no note.
  } finally {
    isNoting = false;
  }
}

function text(value) {
  const isPlain = ["string", "number", "boolean"].includes(typeof value);
  return isPlain ? String(value).slice(0, LONGEST) : null;
}

function test(kind, subject, wanted, passed) {
  const all = [...wanted].slice(0, MOST_MEMBERS);
  const members = all.map(text).filter((each) => each !== null);
  if (text(subject) !== null && (members.length || !all.length))
    write("test", ...place, kind, text(subject), members, passed);
}

function failed(error, how) {
  // The notes use Python's names for these kinds of error.
  let name = error.syscall ? "OSError" : error.name;
  if ("status" in error || "cmd" in error) name = "CalledProcessError";
  if (String(error.code).endsWith("MODULE_NOT_FOUND")) name = "ModuleNotFoundError";
  if (error instanceof Error) write("caught", ...place, name, text(error.message), how);
}

function after(holder, name, noting) {
  const usual = holder[name];
  if (!usual) return;
  const wrapped = function (...given) {
    let result;
    try {
      return (result = usual.apply(this, given));
    } finally {
      if (!isNoting) quietly(() => noting(this, given, result));
    }
  };
  holder[name] = Object.defineProperties(wrapped, Object.getOwnPropertyDescriptors(usual));
}

// Libraries make these tests too. They count where the hook made the call, or on canary's own words.
function onText(holder, name, describe) {
  const usual = holder[name];
  holder[name] = function (...given) {
    const wasArmed = isArmed, result = usual.apply(this, given);
    if (isNoting || !place) return result;
    isArmed = false;
    const subject = typeof this === "string" ? this : given[0];
    if (wasArmed || isInline || (typeof subject === "string" && includes.call(subject, "canary")))
      quietly(() => test(...describe(this, given[0], result)));
    return result;
  };
}

function matched(pattern, subject, passed) {
  if (!(pattern instanceof RegExp)) return ["contains", subject, [pattern], null];
  const flags = [...pattern.flags].filter((each) => "ims".includes(each)).join("");
  return ["matches", subject, [(flags && `(?${flags})`) + pattern.source], passed];
}

function watchTests() {
  const texts = String.prototype;
  for (const [name, kind] of [["includes", "contains"], ["startsWith", "starts"], ["endsWith", "ends"]])
    onText(texts, name, (subject, wanted, result) => [kind, subject, [wanted], result]);
  onText(texts, "indexOf", (subject, wanted, at) => ["contains", subject, [wanted], at >= 0]);
  // A hook may count a sign in a text by splitting on it.
  const { split } = texts;
  texts.split = function (...given) {
    const isCounted = isArmed && typeof given[0] === "string" && exec.call(/[^\s,;:/.|=]/, given[0]);
    isArmed = false;
    if (isCounted) quietly(() => test("contains", this, [given[0]], includes.call(this, given[0])));
    return split.apply(this, given);
  };
  onText(texts, "match", (subject, pattern, found) => matched(pattern, subject, Boolean(found)));
  for (const name of ["matchAll", "search", "replace", "replaceAll"])
    onText(texts, name, (subject, pattern) => matched(pattern, subject, null));
  for (const name of ["test", "exec"])
    onText(RegExp.prototype, name, (pattern, subject, found) => matched(pattern, subject, Boolean(found)));
  onText(Array.prototype, "includes", (list, subject, result) => ["equals", subject, list, result]);
  for (const kind of [Set, Map])
    onText(kind.prototype, "has", (set, subject, result) => ["equals", subject, set.keys(), result]);
}

function withFieldsNoted(value, keys, isMadeUp) {
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  return new Proxy(value, {
    get(table, key) {
      if (typeof key !== "string" || key in Object.prototype || key === "toJSON" || key === "then") return table[key];
      const all = [...keys, key], isThere = key in table;
      quietly(() => (isMadeUp ? test("field", "", all, isThere) : test("key", all.join("."), [], isThere)));
      return withFieldsNoted(table[key], all, isMadeUp);
    },
  });
}

function watchLooks() {
  const full = (file) => path.resolve(file instanceof URL ? fileURLToPath(file) : file);
  const look = (how) => (_, [file]) => test("file", full(file), [how], real.existsSync(file));
  const listing = (_, [folder]) => test("files", `${full(folder)}/*`, [], null);
  for (const [holder, ending] of [[fs, "Sync"], [fs, ""], [fs.promises, ""]]) {
    for (const name of ["exists", "stat", "lstat", "access"]) after(holder, name + ending, look(""));
    after(holder, `readFile${ending}`, look("read"));
    after(holder, `readdir${ending}`, listing);
  }
  after(fs, "createReadStream", look("read"));
  for (const name of ["exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync"])
    after(require("child_process"), name, (_, [command, words]) =>
      write("ran", ...place, Array.isArray(words) ? [command, ...words].map(String) : command));
  process.env = new Proxy(process.env, {
    get: (all, name) => (quietly(() => test("variable", name, [], name in all)), all[name]),
    set: (all, name, value) => Reflect.set(all, name, value),
  });
  const { parse } = JSON;
  JSON.parse = (...given) => {
    const value = parse(...given);
    const isThePayload = value?.cwd && includes.call(String(given[0]), SESSION) && !value.next_gives;
    return isThePayload || value?.[MARK] ? withFieldsNoted(value, [], !isThePayload) : value;
  };
}

// canary writes the copy once a run has named the file.
function copyOf(given) {
  const file = given instanceof URL ? fileURLToPath(given) : given;
  if (typeof file !== "string" || !isOwn(file)) return given;
  write("code", file, null, "javascript", process.pid);
  const copy = path.join(__dirname, "copies", file);
  return real.existsSync(copy) ? copy : given;
}

// The loaders of Node, tsx and ts-node read a module through these. So does a hook that lints one.
function loadCopies() {
  if (typeof Bun !== "undefined") {
    const load = (module) => ({ contents: real.readFileSync(copyOf(module.path), "utf8") });
    const filter = /^(?!.*\/node_modules\/).*\.m?[jt]s$/;
    return Bun.plugin({ name: "canary", setup: (build) => build.onLoad({ filter }, load) });
  }
  const loader = /^Error(\n.*(preload\.cjs|node:fs).*)+\n.*(node:internal\/modules|node_modules\/ts(x|-node)\/)/;
  for (const [holder, name] of [[fs, "readFileSync"], [fs, "openSync"], [fs.promises, "readFile"]]) {
    const usual = holder[name];
    holder[name] = (file, ...rest) => {
      const isLoaded = exec.call(/\.[cm]?[jt]s$/, String(file)) && exec.call(loader, new Error().stack);
      return usual(isLoaded ? copyOf(file) : file, ...rest);
    };
  }
}

const COMPARISONS = {
  "===": (a, b) => a === b, "!==": (a, b) => a !== b, "==": (a, b) => a == b, "!=": (a, b) => a != b,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};

globalThis.__canary = {
  // For the programs that run a function of a module by itself.
  real,
  copyOf,
  fields: (value) => withFieldsNoted(value, [], false),
  reach(file, line, column) {
    [place, isArmed] = [[file, line], false];
    quietly(() => write("reached", file, line, column));
  },
  at(file, line, value) {
    [place, isArmed] = [[file, line], true];
    return value;
  },
  compare(file, line, one, how, other) {
    const result = COMPARISONS[how](one, other);
    place = [file, line];
    quietly(() => {
      const [low, high] = how === "<" || how === ">=" ? [one, other] : [other, one];
      if (how[0] === "=" || how[0] === "!") test("equals", one, [other], result !== (how[0] === "!"));
      else if (typeof low === "number" && typeof high === "number") test("less", low, [high], low < high);
    });
    return result;
  },
  choosing(file, line, values, subject) {
    place = [file, line];
    quietly(() => values.forEach((each) => test("equals", subject, [each], subject === each)));
    return subject;
  },
  key(file, line, table, key) {
    place = [file, line];
    const isTable = typeof key === "string" && table?.constructor === Object;
    if (isTable) quietly(() => test("equals", key, Object.keys(table), key in table));
    return key;
  },
  caught: (error) => quietly(() => failed(error, "broadly")),
  handler: (handle) => (error) => (globalThis.__canary.caught(error), handle(error)),
};

if (!require("worker_threads").isMainThread) {
  if (process.env.CANARY_WATCHED_PROCESS === String(process.pid)) loadCopies();
} else if (isInline || process.env.CANARY_MODULE || isOwn(path.resolve(process.argv[1] ?? ""))) {
  delete process.env.CANARY_MODULE;
  process.env.CANARY_WATCHED_PROCESS = process.pid;
  if (isInline) write("code", (place = ["<node>", 1])[0], process._eval, "javascript", process.pid);
  watchLooks();
  loadCopies();
  Module.syncBuiltinESMExports?.();
  process.on("uncaughtExceptionMonitor", (error) => quietly(() => failed(error, "")));
  watchTests();
}
