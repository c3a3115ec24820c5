# What users ask for.

from gvflab.layout import JOBS
from gvflab.plan.snakemake_internals import has_other_producer
from gvflab.store import configs


@without_traceback
def published_source(wildcards):
    """The stamp of the artifact that a fixed name is a copy of."""
    path = f"results/{wildcards.path}"
    if not build.makes(path) and has_other_producer(workflow, path):
        return str(JOBS / "never-made")  # Snakemake passes over a rule whose input is missing.
    return stamps(build.ask_for(path))


localrules:
    publish,


rule train:
    """All of the training, and no table or figure."""
    input:
        without_traceback(lambda _: stamps(build.ask_for("train"))),


rule publish:
    """Copy the keyed file that this config asks for to its fixed name."""
    input:
        source=published_source,
    output:
        report(
            "results/{path}",
            category=lambda wildcards: wildcards.path.partition("/")[0].removesuffix(".html"),
            labels=lambda wildcards: {"file": wildcards.path.rpartition("/")[2]},
        ),
    wildcard_constraints:
        path=r"(figures|tables)/.+|report\.html",
    threads: 1
    resources:
        mem_mb=500,
        runtime=1,
    params:
        id=lambda wildcards: build.plan.output(f"results/{wildcards.path}").id,
        config=lambda _: str(configs.path_of(build.plan.resolved)),
    message:
        "Writing {output}"
    shell:
        "{PYTHON:q} gvflab.store.publishing {output:q} {params.id:q} {params.config:q}"
