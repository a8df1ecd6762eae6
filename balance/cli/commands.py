"""The commands. Each imports what it needs when it runs, which keeps `--help` instant."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen
from typing import TYPE_CHECKING, Annotated, Any

import typer

import balance
from balance.cli import CRASHED, UNUSABLE_INPUT
from balance.cli.options import (
    Bots,
    Conditions,
    GameSource,
    MappingFile,
    ReportFile,
    Runs,
    Scheduler,
    Seed,
    SettingsFile,
    Start,
    Workers,
    begun,
    load,
    playing,
)
from balance.cli.waiting import doing, signs_of_life
from balance.errors import DataError
from balance.examples import EXAMPLES, example
from balance.files.paths import user_path
from balance.files.writing import file_stem, unity_folder_around, unused_folder
from balance.process import child_environment, rare_garbage_collection

if TYPE_CHECKING:
    from balance.model import Model

REPORTS = Path("reports")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"balance {balance.__version__}")
        raise typer.Exit


@app.callback()
def _balance(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Load a game's own data, play it thousands of times, and see what to fix."""
    if context.invoked_subcommand != "lab":  # which waits for its user
        context.with_resource(signs_of_life())
        context.with_resource(rare_garbage_collection())


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder.")] = REPORTS,
    runs: Runs = 1000,
) -> None:
    """Write a report for each bundled game."""
    # The card game has an engine of its own, which another process can compile meanwhile.
    *economies, cards = EXAMPLES
    with _meanwhile("report", example(cards), "-o", output / f"{cards}.html", "--runs", runs):
        for name in economies:
            report(str(example(name)), output / f"{name}.html", runs)
        doing(f"writing the report of {cards}")


@contextmanager
def _meanwhile(*arguments: object) -> Iterator[None]:
    """Run another command beside the work in this block, and print its answer afterwards."""
    command = [sys.executable, "-P", "-m", "balance", *map(str, arguments)]
    settings = child_environment() | {"PYTHONIOENCODING": "utf-8"}
    with Popen(command, stdout=PIPE, stderr=PIPE, env=settings, encoding="utf-8") as other:
        try:
            yield
            answer, complaints = other.communicate()
        finally:
            other.kill()
    print(answer, end="")
    if other.returncode:
        print(complaints, end="", file=sys.stderr)
        raise typer.Exit(UNUSABLE_INPUT if other.returncode == UNUSABLE_INPUT else CRASHED)


@app.command()
def report(
    source: GameSource,
    output: ReportFile = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the sections that need more simulations.")
    ] = False,
    want: Annotated[
        list[str] | None,
        typer.Option(metavar="RESOURCE=RATE", help="Report on a factory sized for this, a tick."),
    ] = None,
    start: Start = None,
    conditions: Conditions = None,
    settings: SettingsFile = None,
    mapping: MappingFile = None,
    bots: Bots = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Play a game and write what is wrong with it as one HTML file."""
    from balance.reporting.writing import page_of, report_path, why_not_played, write_page

    model = begun(load(source, settings, mapping), start=start, conditions=conditions)
    output = report_path(output or REPORTS / f"{file_stem(model.name)}.html")
    if want:
        model = _sized(model, want)
    with playing(seed, workers, scheduler, bots) as keywords:
        doing(f"playing {model.name} and writing its report")
        page = page_of(model, runs, quick=quick, **keywords)
        write_page(page, output)
    print(f"{model.name}: {why_not_played(model) or page.verdict}\n  Wrote {output}")


def _sized(model: "Model[Any]", wants: list[str]) -> "Model[Any]":
    from balance.economy.model import Economy

    if not isinstance(model, Economy):
        raise DataError("--want sizes a factory, and this is a card game")
    wanted = {}
    for want in wants:
        resource, _, rate = want.rpartition("=")
        try:
            wanted[resource.strip()] = float(rate if resource else "")
        except ValueError:
            fix = "Give a resource and its amount in each tick, as --want iron-plate=2.5."
            raise DataError(f"--want cannot be {want!r}", fix=fix) from None
    return model.sized_for(wanted)


@app.command()
def check(
    source: GameSource,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    runs: Runs = 1000,
    seed: Seed = 0,
    start: Start = None,
    conditions: Conditions = None,
    settings: SettingsFile = None,
    mapping: MappingFile = None,
    bots: Bots = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Audit a game and judge its targets. Exits with 1 on an error or a missed target."""
    from balance.cli.checking import Check

    model = begun(load(source, settings, mapping), start=start, conditions=conditions)
    with playing(seed, workers, scheduler, bots) as keywords:
        doing("checking the game")
        outcome = Check.of(model, runs, **keywords)
    print(outcome.as_json() if as_json else "\n".join(outcome.lines()))
    raise typer.Exit(0 if outcome.passed else 1)


@app.command()
def compare(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="The game as it was.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The game as it is now.")],
    output: ReportFile = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    settings: SettingsFile = None,
    mapping: MappingFile = None,
    bots: Bots = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a report of what an edit changed, beyond noise."""
    from balance.reporting import report_path

    old, new = load(before, settings, mapping), load(after, settings, mapping)
    output = report_path(output or REPORTS / f"{file_stem(old.name)}-comparison.html")
    with playing(seed, workers, scheduler, bots) as keywords:
        comparison = balance.compare(old, new, runs=runs, **keywords)
    doing("writing the report")
    balance.report(comparison, output)
    print(comparison.verdict)
    for metric, target, was, now, status in comparison.describe_targets().itertuples():
        if status.startswith("now"):
            print(f"  {status}: {metric} went from {was} to {now}; wanted {target}")
    for clause in comparison.highlights:
        if clause.casefold() not in comparison.verdict.casefold():
            print(f"  {clause}")
    print(f"  Wrote {output}")


@app.command()
def tune(
    source: GameSource,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder. By default SOURCE-tuned.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=LOW:HIGH]", help="A parameter to change. May be repeated."),
    ] = None,
    report_file: Annotated[Path | None, typer.Option("--report", help="Also write HTML.")] = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    settings: SettingsFile = None,
    mapping: MappingFile = None,
    bots: Bots = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the smallest change that meets the targets, and write the changed data."""
    from balance.reporting import report_path

    model = load(source, settings, mapping)
    if not model.targets:
        fix = "Add [targets] to its scenario.toml or rules.toml; `balance init` writes one."
        raise DataError("has no targets to tune to", file=source, fix=fix)
    bounds = _bounds(model, vary) if vary else None
    for name, reason in model.fixed_in_files(bounds or ()).items():
        raise DataError(reason, file=source, place=name, fix="Vary another number.")
    output = output or _beside(source, model)
    unused_folder(output, outside=source)
    if report_file:
        report_path(report_file)
    with playing(seed, workers, scheduler, bots) as keywords:
        doing("tuning")
        tuning = balance.tune(model, vary=bounds, runs=runs, **keywords)
    print(tuning.verdict)
    for name, before, after, label, _ in tuning.describe_changes().itertuples():
        print(f"  {name}: {before} -> {after} ({label})")
    for line in tuning.details:
        print(f"  {line}")
    if tuning.met and tuning.changes:
        print(f"  Wrote {tuning.model.export(output)}")
    if report_file:
        print(f"  Wrote {balance.report(tuning, report_file)}")
    raise typer.Exit(0 if tuning.met else 1)


@app.command()
def plan(
    source: GameSource,
    goal: Annotated[
        str | None, typer.Argument(metavar="[GOAL]", help="A goal's id. By default, each of them.")
    ] = None,
    budget: Annotated[int | None, typer.Option(min=1, help="Simulations for each search.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A building to bar. May be repeated.")
    ] = None,
    findings: Annotated[
        bool, typer.Option("--findings", help="Also name walls, and too good or weak buildings.")
    ] = False,
    seed: Seed = 0,
    settings: SettingsFile = None,
    mapping: MappingFile = None,
) -> None:
    """Find the purchases that reach a goal soonest. Exits with 1 if none reach it."""
    from balance.cli.planning import print_plans

    model = load(source, settings, mapping)
    doing("planning")
    reached = print_plans(model, goal, seed, budget, without or (), findings=findings)
    raise typer.Exit(0 if reached else 1)


@app.command()
def init(
    source: GameSource,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file. By default, beside the data.")
    ] = None,
    mapping: MappingFile = None,
    draft: Annotated[
        bool, typer.Option("--draft", help="Draft a mapping, even if the source loads.")
    ] = False,
) -> None:
    """Write a game's settings or, if it does not load, draft its mapping. Never overwrites."""
    from balance.cli.init import initialise

    initialise(source, output, mapping, draft=draft)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="The game of the first notebook.")
    ] = None,
    mapping: MappingFile = None,
) -> None:
    """Copy the notebooks here, overwriting none, and open JupyterLab. Its options pass through."""
    from balance.cli.lab import jupyter_state, open_lab, split_arguments

    source, options = split_arguments([] if source is None else [source, *context.args])
    with jupyter_state():
        status = open_lab(source, options, mapping)
    raise typer.Exit(status)


def _beside(source: str, model: "Model[Any]") -> Path:
    from balance.files.paths import is_url

    if is_url(source):
        return Path(f"{file_stem(model.name)}-tuned")
    path = user_path(source).resolve()
    name = f"{path.name if path.is_dir() else path.stem}-tuned"
    return (unity_folder_around(path) or path).with_name(name)


def _bounds(model: "Model[Any]", options: list[str]) -> dict[str, tuple[float, float] | None]:
    bounds: dict[str, tuple[float, float] | None] = {}
    for option in options:
        if option in model.parameter_specs:
            bounds[option] = None
            continue
        name, _, span = option.rpartition("=")
        model.require_parameters([name or option])
        try:
            low, high = map(float, span.split(":"))
        except ValueError:
            raise DataError(f"should be {name}=LOW:HIGH", place=f"--vary {option}") from None
        bounds[name] = low, high
    return bounds
