"""Constructed plugins and mods."""

from tests.doctoring import write


def plugin(folder, hook_file, name="kit", **manifest):
    write(f"{folder}/.claude-plugin/plugin.json", {"name": name, "version": "1.0.0"} | manifest)
    return write(f"{folder}/hooks/hooks.json", hook_file).parent.parent


def mod(*hooks, top="", name="register.ts", folder="~/kit", **more):
    """Each hook has a line of its own, from the second on."""
    write(
        f"{folder}/hooks/{name}",
        "\n".join([f"{top}export function register(on, options) {{", *hooks, "}"]),
    )
    return str(plugin(folder, {"modules": [f"./{name}"]} | more))


def marketplace(folder, *entries):
    listed = [{"name": e, "source": f"./{e}"} if isinstance(e, str) else e for e in entries]
    catalogue = {"name": "shop", "owner": {"name": "Someone"}, "plugins": listed}
    return write(f"{folder}/.claude-plugin/marketplace.json", catalogue).parent.parent
