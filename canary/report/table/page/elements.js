// Small builders of elements. Children are appended as nodes or as text, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const unique = (values) => [...new Set(values)];
const children = (values) => values.flat(Infinity).filter(Boolean);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
// Keys come from anybody's files, and "constructor" is a key of every object.
const lookUp = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

function make(tag, properties, ...content) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children(content));
  return node;
}

const fill = (id, ...content) => byId(id).replaceChildren(...children(content));
const paragraph = (...content) => make("p", {}, content);
const aside = (...content) => make("p", { className: "aside" }, content);
const warning = (...content) => make("p", { className: "warning" }, content);
const code = (text) => make("code", {}, text);
const small = (...content) => make("small", {}, content);
const spaced = (nodes, between = " ") => nodes.map((node, at) => [at ? between : "", node]);
const folded = (title, ...content) => make("details", {}, make("summary", {}, title), content);

function definitions(pairs) {
  const stated = pairs.filter(([, value]) => value);
  return make("dl", {}, stated.map(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]));
}

function copyable(what, text) {
  const shown = make("pre", {}, text);
  const button = make("button", { className: "copy", ariaLabel: `Copy ${what}` }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    byId("spoken").textContent = `${button.textContent} ${what}`;
  };
  button.onblur = () => (button.textContent = "Copy");
  return make("div", { className: "copyable" }, shown, button);
}

function snippetParts({ text, command, file }) {
  if (file) return [aside("Save this plugin as ", code(file), "."), copyable("the plugin", text)];
  if (!command) return copyable("the shell command", text);
  return [copyable("the JSON", text), folded("As a shell command", copyable("the shell command", command))];
}
