export function register(on) {
  on("tool.call", { tool: "Bash" }, ($, e, next) =>
    e.command.includes("git push") ? { block: "A person pushes here" } : next(e),
  )
}
