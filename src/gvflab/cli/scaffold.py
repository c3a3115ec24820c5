"""`gvflab init`: a folder for a study. Its Snakefile uses the installed package's rules."""

import shutil
from pathlib import Path

from gvflab.errors import UserError
from gvflab.layout import PACKAGED_CONFIG, TEMPLATE

COPIED = ("Snakefile", "profiles", "workflow/presets", "workflow/profiles")
CONFIG = f"""\
# Your study's settings. Write here only what you change, so that the rest follows the defaults.
# The defaults are the papers' protocol. They stand, with comments, in
# {PACKAGED_CONFIG}
# and gvflab's docs/configuration.md describes every setting. For example:

# environments: [mountain_car, CartPole-v1]
# seeds: 10
tasks:
  # mountain_car: {{episodes: 200}}
"""


def init(folder: Path) -> None:
    paths = [folder / name for name in (*COPIED, "config.yaml")]
    if taken := [str(path) for path in paths if path.exists()]:
        raise UserError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in COPIED:
        if (TEMPLATE / name).is_dir():
            shutil.copytree(TEMPLATE / name, folder / name)
        else:
            shutil.copyfile(TEMPLATE / name, folder / name)
    (folder / "config.yaml").write_text(CONFIG, encoding="utf-8")
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n/results/\n/.snakemake/\n__pycache__/\n")
