"""The report of a recipe book: what the data alone says, and how to size a factory from it."""

import json
import shlex
from collections.abc import Iterator

import pandas as pd

from balance.economy.model import Economy
from balance.economy.planning.book import END, EXTRACTED, RAW, UNMADE, RecipeBook
from balance.errors import DataError
from balance.formatting import counted, listing
from balance.plots import economy as plots
from balance.plots.economy.chains import chain_graph
from balance.plots.economy.flows import flow_graph
from balance.reporting.outline import audit_blocks, audit_sentence, tone_of
from balance.reporting.page import Block, Code, Page, Picture, Section, Table, Text
from balance.reporting.repeating import Origin, repeating_report

_NAMED = 20


def book_page(economy: Economy) -> Page:
    book = economy.book
    findings = economy.findings.query("code != 'recipe-book'")
    return Page(
        title=economy.name,
        subtitle=economy.contents,
        verdict=book.verdict,
        remarks=audit_sentence(findings),
        tone=tone_of(findings),
        method="nothing was played: no [[build]] says how many of each building stand",
        sections=[
            Section("Raw materials", _raw_materials(book)),
            Section("What cannot be made", _unmade(book)),
            Section("Chains", _chains(economy)),
            Section("Loops", _loops(book)),
            Section("To size a factory", _sizing(economy)),
            Section("Findings", audit_blocks(economy, findings)),
            Section("To repeat this", repeating_report(Origin(economy))),
        ],
    )


def _table(book: RecipeBook, roles: list[str] | None, columns: dict[str, str]) -> pd.DataFrame:
    rows = book.resources if roles is None else book.resources.loc[book.with_role(*roles)]
    return rows[list(columns)].rename(columns=columns).rename_axis("resource")


def _raw_materials(book: RecipeBook) -> Iterator[Block]:
    if raw := book.with_role(RAW):
        yield Text(f"Taken as given, since they come from outside: {listing(raw, _NAMED)}.")
    if extracted := book.with_role(EXTRACTED):
        yield Text(f"Made from nothing, as by a mine or a well: {listing(extracted, _NAMED)}.")
    table = _table(book, [RAW, EXTRACTED], {"role": "role", "used_by": "recipes use it"})
    table["resources made from it"] = book.resources["raw_materials"].explode().value_counts()
    yield Table(
        "Every raw material", table.astype({"resources made from it": float}).fillna(0), folded=True
    )


def _unmade(book: RecipeBook) -> Iterator[Block]:
    table = _table(book, [UNMADE], {"waits_for": "waits for, at the root"})
    if table.empty:
        yield Text("Nothing: every resource can be made from the raw materials.")
        return
    roots = list(dict.fromkeys(table.iloc[:, 0].explode().dropna()))
    yield Text(
        f"{counted(len(table), 'resource')} cannot be made from the raw materials. Missing: "
        f"{listing(roots, _NAMED)}. Findings says what to do about each."
    )
    yield Table("Every resource that cannot be made", table, folded=len(table) > _NAMED // 2)


def _chains(economy: Economy) -> Iterator[Block]:
    book = economy.book
    yield Text(
        f"{counted(len(book.with_role(END)), 'resource')} go into no other recipe. "
        "A resource's depth is the fewest recipes in a row that make it."
    )
    graph = chain_graph(economy, book.flagship)
    yield Picture(plots.chain, economy, graph, focus=book.flagship)
    columns = {"role": "role", "depth": "depth", "made_by": "recipes make it"}
    columns |= {"used_by": "use it", "raw_materials": "raw materials of its shortest chain"}
    table = _table(book, None, columns).sort_values("depth", ascending=False, kind="stable")
    yield Table("Every resource", table, folded=True)


def _loops(book: RecipeBook) -> Iterator[Block]:
    loops = book.loops.sort_values("starts", kind="stable", ignore_index=True)
    if loops.empty:
        yield Text("None: no resource goes into its own making.")
        return
    dead = int((~loops["starts"]).sum())
    started = f"{dead:,} of them cannot start" if dead else "All of them can start"
    yield Text(f"In a loop, a resource goes into its own making. {started} from raw materials.")
    ways = [" → ".join([*keys, keys[0]]) for keys in loops["resources"]]
    table = pd.DataFrame({"loop": ways, "by": loops["recipes"], "starts": loops["starts"]})
    yield Table("The shortest loop through each resource", table, folded=len(table) > _NAMED // 2)


def _sizing(economy: Economy) -> Iterator[Block]:
    product = economy.book.flagship
    if product is None:
        return
    wanted = json.dumps({product: 1}, ensure_ascii=False)
    yield Text("Say what you want in each tick. The plan tells how many of each building it takes.")
    yield Code(
        f"model.ratios({wanted})  # the plan\n"
        f"factory = model.sized_for({wanted})  # whole buildings, which deliver when played\n"
        f"# or: balance report SOURCE --want {shlex.quote(f'{product}=1')}"
    )
    try:
        plan = economy.ratios({product: 1})
    except DataError as error:
        yield Text(f"For {product} there is no plan: {error}")
        return
    yield Text(
        f"For example, one {product} a tick takes {counted(plan['whole'].sum(), 'building')}."
    )
    yield Picture(plots.flow, plan, flow_graph(plan))
    counts = plan[["name", "count", "whole"]].reset_index(drop=True)
    yield Table("Every building of this plan", counts, folded=True)
