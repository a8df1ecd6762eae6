"""`balance init`: the settings of a game that loads, or a mapping for one that does not."""

from pathlib import Path

from balance.cards.formats.layouts import looks_like_cards
from balance.cli.options import load
from balance.economy.formats.drafting import MappingDraft, draft_mapping
from balance.errors import DataError
from balance.files.mapping import DRAFT_FILE, MAPPING_FILE
from balance.files.paths import file_beside, is_url, root_of, user_path
from balance.files.writing import write_file

_THIS_COMMAND = "balance init"


def initialise(source: str, output: Path | None, mapping: Path | None, *, draft: bool) -> None:
    if draft:
        return _write_mapping(source, output)
    try:
        model = load(source, mapping=mapping)
    except DataError as error:
        if mapping or not _may_need_a_mapping(source, error):
            raise
        return _write_mapping(source, output, error)
    folder = Path() if is_url(source) else root_of(user_path(source))
    print(f"Wrote {write_file(output or folder / model.settings_name, model.template())}")


def _may_need_a_mapping(source: str, error: DataError) -> bool:
    if is_url(source) or not user_path(source).exists() or looks_like_cards(user_path(source)):
        return False
    in_settings = {Path(fault.file).name for fault in error.faults} & {
        "scenario.toml",
        "unity.toml",
    }
    return not in_settings and (_asks_for_one(error) or not file_beside(source, MAPPING_FILE))


def _asks_for_one(error: DataError) -> bool:
    return any(_THIS_COMMAND in fault.fix for fault in error.faults)


def _write_mapping(source: str, output: Path | None, error: DataError | None = None) -> None:
    """Data that fails for another reason may only have a slip, which a mapping would hide."""
    slip = error if error and not _asks_for_one(error) else None
    try:
        draft = draft_mapping(user_path(source).absolute())
    except DataError as nothing_found:
        raise slip or nothing_found from None
    objections = [*draft.objections, *([f"As it is, the data gives: {slip}"] if slip else [])]
    folder = root_of(user_path(source))
    is_used = not objections and not output and not file_beside(source, MAPPING_FILE)
    written = write_file(output or folder / (MAPPING_FILE if is_used else DRAFT_FILE), draft.text)
    _show(draft)
    if objections:
        print("\nThis draft is unsure:", *(f"  {each}" for each in objections), sep="\n")
    print(f"\nWrote {written}")
    if is_used or written.resolve() == (folder / MAPPING_FILE).resolve():
        print("Compare the buildings with your game. Then run `balance report` on the same source.")
    else:
        print(f"It is not used yet. Check it, and save it as {folder / MAPPING_FILE}.")


def _show(draft: MappingDraft) -> None:
    print(*draft.account, sep="\n")
    if draft.preview:
        print("", *draft.preview, sep="\n")
