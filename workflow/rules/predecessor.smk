# The predecessor-features study: prediction on Plinko, and control on CartPole.


rule plinko:
    """One method's errors on Plinko or a chain of yours, at every point of the parameter sweep."""
    output:
        touch("results/jobs/plinko/{artifact}.done"),
    log:
        "results/jobs/plinko/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule plinko_trials:
    """The credit that each method assigns on the first rewarded trials."""
    output:
        touch("results/jobs/plinko_trials/{artifact}.done"),
    log:
        "results/jobs/plinko_trials/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule plinko_best:
    """One method on Plinko at its own best α and λ, which it chooses on other seeds."""
    output:
        touch("results/jobs/plinko_best/{artifact}.done"),
    log:
        "results/jobs/plinko_best/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule cartpole_tuning:
    """Score one method's step sizes on CartPole, on seeds that are never reported."""
    output:
        touch("results/jobs/cartpole_tuning/{artifact}.done"),
    log:
        "results/jobs/cartpole_tuning/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule cartpole_choice:
    """Choose the best of them."""
    input:
        tuning=needs("tuning"),
    output:
        touch("results/jobs/cartpole_choice/{artifact}.done"),
    log:
        "results/jobs/cartpole_choice/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB


rule cartpole:
    """Some of one method's reported CartPole runs."""
    input:
        choice=needs("choice"),
    output:
        touch("results/jobs/cartpole/{artifact}.done"),
    log:
        "results/jobs/cartpole/{artifact}.log",
    resources:
        **RESOURCES,
    message:
        MESSAGE
    shell:
        JOB
