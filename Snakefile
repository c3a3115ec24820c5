from gvflab.config.syntax import readable
from gvflab.layout import RULES


# With --directory, that folder's own config.yaml if it has one.
configfile: readable("config.yaml", f"{workflow.basedir}/config.yaml")


include: RULES / "build.smk"
include: RULES / "outputs.smk"
include: RULES / "stages.smk"


rule all:
    """Every table and figure, and the report."""
    default_target: True
    input:
        lambda _: build.plan.default_targets,
