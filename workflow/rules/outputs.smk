# What users ask for.

from gvflab.store import configs


def source(wildcards):
    path = f"results/{wildcards.path}"
    if not build.is_published(path):
        redo(path)
    return stamp(build.plan.output(path).id)


localrules:
    publish,


rule train:
    """All of the training, and no table or figure."""
    input:
        plainly(lambda _: list(map(stamp, build.want(build.plan.needs("train"))))),


rule publish:
    """Copy the keyed file that this config asks for to its fixed name."""
    input:
        source=plainly(source),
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
