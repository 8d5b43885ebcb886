"""The `moodline` command. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import sys

import typer

from moodline.cli import (
    alerts,
    brands,
    dashboard,
    data,
    export,
    importing,
    listening,
    report,
    scoring,
    status,
    stream,
    train,
    trend,
)
from moodline.cli.terminal import say
from moodline.errors import MoodlineError

app = typer.Typer(
    help="Moodline: how people feel about your brands, now and over time.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command()(dashboard.demo)
app.command()(dashboard.dashboard)
app.command("import")(importing.import_)
app.command()(scoring.score)
app.command()(stream.replay)
app.command()(stream.worker)
app.add_typer(listening.app, name="listen")
app.add_typer(brands.app, name="brands")
app.add_typer(alerts.app, name="alerts")
app.command()(trend.trend)
app.command()(export.export)
app.command()(report.report)
app.command()(status.status)
app.command()(importing.imports)
app.command()(importing.rejects)
app.command()(data.rescore)
app.command()(data.retention)
app.command()(data.forget)
app.command()(data.backup)
app.command()(data.restore)
app.command()(train.train)
app.command()(train.tune)
app.command()(train.adapt)
app.command()(train.convert)
app.command()(train.evaluate)

# Left alone, a list of commands cuts each description off at the terminal's edge.
for group in (app, listening.app, brands.app, alerts.app):
    for command in group.registered_commands:
        command.short_help = (command.callback.__doc__ or "").partition("\n")[0]


def main() -> None:
    # Collecting garbage among the imports' objects, as they load and again at exit, is a sixth of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # The model's threads need the interpreter for a moment between batches, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.001)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot take a post's emoji
    try:
        app(prog_name="moodline")
    except MoodlineError as error:
        say(f"Error: {error}")
        sys.exit(1)
