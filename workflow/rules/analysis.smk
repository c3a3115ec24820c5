# From artifacts to tables and plots. gvflab/catalogue.py declares each one.


rule table:
    """Gather artifacts into a table."""
    input:
        sources=needs("sources"),
    output:
        touch("results/jobs/table/{artifact}.done"),
    log:
        "results/jobs/table/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule inference:
    """Infer a table from others, such as the scores, the contrasts or the verdicts."""
    input:
        tables=needs("tables"),
    output:
        touch("results/jobs/inference/{artifact}.done"),
    log:
        "results/jobs/inference/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule figure:
    """Draw a figure, or the report, as a page that opens offline."""
    input:
        tables=needs("tables"),
    output:
        touch("results/jobs/figure/{artifact}.done"),
    log:
        "results/jobs/figure/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule export:
    """A page's chart as PNG, SVG or PDF."""
    input:
        page=needs("page"),
    output:
        touch("results/jobs/export/{artifact}.done"),
    log:
        "results/jobs/export/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule typeset:
    """The table of scores as CSV or LaTeX."""
    input:
        table=needs("table"),
    output:
        touch("results/jobs/typeset/{artifact}.done"),
    log:
        "results/jobs/typeset/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB
