import click

from canary.cli import options
from canary.install.changes import uninstall
from canary.report.installs import show_plan


@click.command("uninstall")
@options.harnesses
@options.scope
@click.option("--force", is_flag=True, help="Also remove the lines that you edited.")
@options.dry_run
@options.as_json
def command(
    harnesses: tuple[str, ...], scope: str | None, force: bool, dry_run: bool, as_json: bool
) -> None:
    """Remove the lines that canary install added, and nothing else.

    A line that you have edited is kept.

    \b
    Example:
      canary uninstall claude-code --dry-run
    """
    plan = uninstall(harnesses, scope=scope, dry_run=dry_run, force=force)
    show_plan(plan, dry_run=dry_run, as_json=as_json)
