# The auxiliary-task study: pre-train an encoder, freeze it, and learn the main task on it.


rule trial:
    """Try an environment that is not built in, or a pair for `pretrain_on`, before anything is trained."""
    output:
        touch("results/jobs/trial/{artifact}.done"),
    log:
        "results/jobs/trial/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule grid:
    """Enumerate a grid world's states, once, from the real MiniGrid."""
    output:
        touch("results/jobs/grid/{artifact}.done"),
    log:
        "results/jobs/grid/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule teacher:
    """Learn the main-task policy, for a task that has no table to solve exactly."""
    input:
        trial=needs("trial"),
    output:
        touch("results/jobs/teacher/{artifact}.done"),
    log:
        "results/jobs/teacher/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule pretrain_tuning:
    """Choose a condition's pre-training step size, by the fit of its GVFs."""
    input:
        trial=needs("trial"),
        grid=needs("grid"),
        teacher=needs("teacher"),
        budget=needs("budget"),
    output:
        touch("results/jobs/pretrain_tuning/{artifact}.done"),
    log:
        "results/jobs/pretrain_tuning/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule encoder:
    """Phase 1: pre-train one encoder on GVFs, and freeze it."""
    input:
        trial=needs("trial"),
        grid=needs("grid"),
        teacher=needs("teacher"),
        budget=needs("budget"),
        choice=needs("choice"),
    output:
        touch("results/jobs/encoder/{artifact}.done"),
    log:
        "results/jobs/encoder/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule tuning:
    """Choose a condition's main-task step size, on seeds that are never reported."""
    input:
        trial=needs("trial"),
        grid=needs("grid"),
        encoder=needs("encoder"),
        teacher=needs("teacher"),
    output:
        touch("results/jobs/tuning/{artifact}.done"),
    log:
        "results/jobs/tuning/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule run:
    """Phase 2: the main task, for the seeds that share an encoder."""
    input:
        trial=needs("trial"),
        grid=needs("grid"),
        encoder=needs("encoder"),
        teacher=needs("teacher"),
        choice=needs("choice"),
    output:
        touch("results/jobs/run/{artifact}.done"),
    log:
        "results/jobs/run/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule diagnostics:
    """Measure a condition's encoders, beside the score that each gave."""
    input:
        trial=needs("trial"),
        grid=needs("grid"),
        encoder=needs("encoder"),
        run=needs("run"),
    output:
        touch("results/jobs/diagnostics/{artifact}.done"),
    log:
        "results/jobs/diagnostics/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule combination:
    """TD(λ), TD(0) and TD-PF on a condition's frozen features."""
    input:
        grid=needs("grid"),
        encoder=needs("encoder"),
    output:
        touch("results/jobs/combination/{artifact}.done"),
    log:
        "results/jobs/combination/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB
