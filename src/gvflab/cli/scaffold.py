"""`gvflab init`: a folder for a study. Its Snakefile uses the installed package's rules."""

import shutil
from pathlib import Path

from gvflab.errors import UserError
from gvflab.layout import PACKAGED_CONFIG, TEMPLATE

COPIED = {
    name: TEMPLATE / name
    for name in ("Snakefile", "profiles", "workflow/presets", "workflow/profiles")
}
COPIED["config.yaml"] = PACKAGED_CONFIG


def init(folder: Path) -> None:
    if taken := [str(folder / name) for name in COPIED if (folder / name).exists()]:
        raise UserError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in COPIED.items():
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / name)
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n/results/\n/.snakemake/\n__pycache__/\n")
