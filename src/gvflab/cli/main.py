"""The commands. Each imports what it needs only when it runs."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from gvflab.config.syntax import CONFIG_OPTIONS, refuse_repeated_options
from gvflab.errors import UserError
from gvflab.layout import RECEIPTS

if TYPE_CHECKING:
    from gvflab.results.record import Record

app = typer.Typer(
    help="Audit, version and extend the results of the gvflab pipeline.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
console.width = max(console.width, 130)  # Rich would rather cut a table's cells short.


def _enter(folder: Path | None) -> None:
    if folder:
        os.chdir(folder)


Figure = Annotated[
    Path, typer.Argument(help="A figure or table under results/, or a snapshot's folder.")
]
CurveName = Annotated[str | None, typer.Option(help="Only curves such as mountain_car/greedy.")]
Files = Annotated[
    list[Path] | None,
    typer.Option("--configfile", "--configfiles", resolve_path=True, help="As in Snakemake."),
]
Overrides = Annotated[list[str] | None, typer.Option("--config", "-C", help="As in Snakemake.")]
Folder = Annotated[Path | None, typer.Option("--directory", "-d", help="The study's folder.")]
MANY_VALUED = {**CONFIG_OPTIONS, "--keep": "--keep"}


class PrintFormat(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


class Part(StrEnum):
    auxiliary = "auxiliary"
    code = "code"
    predecessor = "predecessor"
    training = "training"


def _print(lines: Iterable[object]) -> None:
    for line in lines:
        console.print(str(line))


def _print_notes(notes: Iterable[str]) -> None:
    _print(f"Note: {note}" for note in dict.fromkeys(notes))


@contextmanager
def _record(
    files: list[Path] | None = None, overrides: list[str] | None = None
) -> Iterator[Record]:
    """The record of the given config, or else of the latest build. Its notes are printed last."""
    from gvflab.results.record import Record

    record = Record.read(files or (), overrides or ())
    yield record
    _print_notes(record.notes)


@app.command()
def audit(
    figure: Figure,
    curve: CurveName = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    code: Annotated[
        bool, typer.Option("--code", help="Print your code, as the jobs ran it.")
    ] = False,
    directory: Folder = None,
) -> None:
    """Show where each curve came from, check every checksum, and recompute the numbers."""
    from gvflab.cli import audit
    from gvflab.results import lineage

    if code and as_json:
        raise UserError("Give --code or --json. The JSON names the file that holds each text.")
    origin = lineage.trace(_within(directory, figure))
    if code:
        sys.stdout.buffer.writelines(audit.code_listing(origin, curve))
        raise typer.Exit(bool(origin.problems))
    found = audit.audit(origin, curve)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        audit.show(found, console, details=curve is not None)
    raise typer.Exit(not found["ok"])


@app.command()
def verify(
    figure: Figure,
    sample: Annotated[int, typer.Option(min=1, help="How many artifacts to train again.")] = 3,
    curve: CurveName = None,
    seed: Annotated[int | None, typer.Option(help="Draw the same sample again.")] = None,
    directory: Folder = None,
) -> None:
    """Train a sample of a figure's artifacts again, in a scratch folder, and compare the bits."""
    from gvflab.cli import verify
    from gvflab.results import lineage

    failed = False
    for comparison in verify.verify(lineage.trace(_within(directory, figure)), curve, sample, seed):
        _print([comparison])
        failed |= comparison.failed
    raise typer.Exit(failed)


@app.command()
def why(
    targets: Annotated[list[str] | None, typer.Argument(help="As given to Snakemake.")] = None,
    configfile: Files = None,
    config: Overrides = None,
    directory: Folder = None,
    cores: Annotated[str | None, typer.Option("--cores", "--jobs", "-j", "-c", hidden=True)] = None,
) -> None:
    """Say what would run, which setting or file made it stale, and how long it would take."""
    from gvflab.cli.why import Why
    from gvflab.plan.load_config import base_configs, read_config
    from gvflab.plan.outputs import Plan

    started_in = Path.cwd()
    _enter(directory)
    plan = Plan(read_config(configfile or (), config or (), base_configs(started_in)))
    _print(Why([recipe for target in targets or ["all"] for recipe in plan.needs(target)]).lines())


@app.command()
def status(directory: Folder = None) -> None:
    """Say how far the latest build is, the time left, and what looks unhealthy so far."""
    from gvflab.cli.status import Status

    _enter(directory)
    _print(Status().lines())


@app.command()
def snapshot(
    name: str,
    replace: Annotated[bool, typer.Option(help="Overwrite a snapshot of this name.")] = False,
    extend: Annotated[bool, typer.Option(help="Add to a snapshot of this name.")] = False,
    without: Annotated[
        list[Part] | None,
        typer.Option(help="Leave out a study, the training histories or your code."),
    ] = None,
    configfile: Files = None,
    config: Overrides = None,
    directory: Folder = None,
) -> None:
    """Save the tables, config, lineage and your code of the latest build in snapshots/NAME."""
    from gvflab.cli.snapshot import snapshot

    _enter(directory)
    with _record(configfile, config) as record:
        _print([snapshot(record, name, replace, extend, set(without or ()))])


@app.command()
def redraw(
    snapshot: Annotated[str, typer.Argument(help="Its name, or its folder.")],
    also: Annotated[list[PrintFormat] | None, typer.Option(help="A format for print.")] = None,
    directory: Folder = None,
) -> None:
    """Draw a snapshot's figures, verdicts and report in results/snapshots/NAME."""
    from gvflab.cli import redraw
    from gvflab.store import snapshots

    _enter(directory)
    _print(redraw.redraw(snapshots.load(snapshot), list(also or ())))


@app.command()
def diff(
    a: Annotated[str, typer.Argument(help="A snapshot's name, or its folder.")],
    b: Annotated[str | None, typer.Argument(help="Another; by default the latest build.")] = None,
    configfile: Files = None,
    config: Overrides = None,
    directory: Folder = None,
) -> None:
    """Show which settings and code changed, and how each curve's score moved."""
    from gvflab.catalogue import DRAWN_FROM
    from gvflab.cli.diff import lines
    from gvflab.results.snapshot_tables import results_of
    from gvflab.store.snapshots import load

    _enter(directory)
    if b:
        if configfile or config:
            raise UserError(
                f"The snapshot {b} has its own config. Give B or a config, and not both."
            )
        _print(lines(results_of(load(a)), results_of(load(b))))
    else:
        with _record(configfile, config) as record:
            _print(lines(results_of(load(a)), record.results(DRAWN_FROM)))


@app.command()
def gc(
    keep: Annotated[
        list[Path] | None,
        typer.Option("--keep", "--configfile", resolve_path=True, help="Another config to keep."),
    ] = None,
    config: Overrides = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete what is listed.")] = False,
    directory: Folder = None,
) -> None:
    """List the artifacts that the latest build, config.yaml, snapshots and outputs do not use."""
    from gvflab.cli import garbage
    from gvflab.plan.load_config import base_configs, read_config

    started_in = Path.cwd()
    _enter(directory)
    bases = base_configs(started_in)
    if bases is None:
        raise UserError(
            f"Cannot tell what is in use, so nothing was deleted: {Path.cwd()} has no config.yaml. "
            "Run this beside the study's Snakefile, with --directory if the results are elsewhere."
        )
    configs = [
        read_config(bases=bases),
        *(read_config([path], bases=bases) for path in keep or ()),
        read_config(keep or (), config or (), bases),
    ]
    _print(garbage.collect(configs, delete))


@app.command()
def compare(
    first: str,
    second: str,
    snapshot: Annotated[
        str | None, typer.Option(help="Read this snapshot, by its name or its folder.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Use the blocks that have finished so far.")
    ] = False,
    configfile: Files = None,
    config: Overrides = None,
    directory: Folder = None,
) -> None:
    """Compare two conditions, policies, cumulants or swept values; join several parts with /."""
    from gvflab.cli import compare
    from gvflab.results.sources import open_source

    _enter(directory)
    source = open_source(snapshot, configfile or (), config or ())
    console.print(compare.compare(source, first, second, partial), soft_wrap=False)
    _print_notes(source.notes)


@app.command()
def watch(
    environment: Annotated[str | None, typer.Argument(help="Such as door_key.")] = None,
    condition: Annotated[str | None, typer.Argument(help="Such as greedy/observation.")] = None,
    seed: int = 0,
    directory: Folder = None,
) -> None:
    """Write a page with a film of a trained agent, and maps of its values and its GVFs."""
    from gvflab.cli.watch import watch

    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")  # It opens no window.
    _enter(directory)
    with _record() as record:
        _print([watch(record, environment, condition, seed)])


@app.command()
def init(folder: Path) -> None:
    """Create a folder for your own study, with a Snakefile and a commented config."""
    from gvflab.cli import scaffold

    scaffold.init(folder)
    first_run = "snakemake results/figures/fig2.html -j 8 --configfile workflow/presets/quick.yaml"
    _print([f"Created {folder}. In it, try:", f"  {first_run}"])


def _within(directory: Path | None, figure: Path) -> Path:
    """Enter the study's folder, which may also be given as the start of the figure's path."""
    path = figure if directory and (directory / figure).parent.exists() else figure.absolute()
    _enter(directory or next((each for each in path.parents if (each / RECEIPTS).is_dir()), None))
    return path


def _spread(words: list[str]) -> list[str]:
    """Rewrite Snakemake's ``--config a=1 b=2`` as ``--config a=1 --config b=2``, for Typer."""
    spread: list[str] = []
    option = None
    for word in words:
        if word.startswith("-"):
            option = MANY_VALUED.get(word)
            spread.append(option or word)
        elif option and spread[-1] != option:
            spread += [option, word]
        else:
            spread.append(word)
    return spread


def main() -> None:
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    words = sys.argv[1:]
    try:
        if words[:1] != ["gc"]:  # It keeps what each option names, and is not a build's command.
            refuse_repeated_options(words)
        app(_spread(words), prog_name="gvflab")
    except (UserError, OSError) as error:
        sys.exit(str(error))
