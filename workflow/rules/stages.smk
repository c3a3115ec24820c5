# A rule for each stage. Its job runs `gvflab.stages.<rule>`, which saves one artifact in the store.
# Inputs and outputs are stamps that stand for artifacts, so Snakemake never deletes one.


include: "auxiliary.smk"
include: "predecessor.smk"
include: "analysis.smk"
