"""Tables in the terminal."""

import click

from canary.report.columns import TableCell, show_table


def test_a_cell_is_text_and_never_markup(capsys):
    names = ["[bold]a[/bold] :smile:", "\x1b[2J", "日本"]
    rows = [[TableCell(name), TableCell("yes", "green")] for name in names]
    show_table([[TableCell(""), TableCell("[red]")], *rows])
    assert capsys.readouterr().out.split("\n") == [
        "                        [red]",
        "[bold]a[/bold] :smile:  yes",
        "\\x1b[2J                 yes",
        "日本                    yes",
        "",
    ]


def test_a_long_cell_stays_whole_and_a_terminal_gets_its_colour(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    with click.Context(click.Command("any"), color=True):
        show_table([[TableCell("head")], [TableCell("word " * 50 + "end", "red")]])
    assert capsys.readouterr().out == f"head\n\x1b[31m{'word ' * 50}end\x1b[0m\n"
