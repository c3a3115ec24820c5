"""What looks unhealthy among the finished jobs of the latest build.

A build runs this as ``python -m gvflab.results.health_so_far``, which prints a `Health` as JSON.
"""

import sys
from collections import defaultdict
from collections.abc import Collection

import msgspec

from gvflab.analysis import health
from gvflab.catalogue import CURVES
from gvflab.errors import UserError
from gvflab.results.jobs import Health, Overview, is_done
from gvflab.results.record import Record
from gvflab.specs.stages import identity_of


def health_of(finished: Collection[str]) -> Health:
    """A curve is judged by those of its runs whose ids are among the `finished`."""
    record = Record.read()
    runs = {
        name: [id for id in stages["run"] if id in finished]
        for name, stages in record.curves.items()
    }
    record.curves = {name: {"run": ids} for name, ids in runs.items() if ids}
    results = record.results(CURVES)
    checks = list(health.checks(results))
    findings = [f"Unhealthy on {c.environment}: {c.finding}." for c in checks if not c.passed]
    made_in = defaultdict(list)  # Under `pretrain_on`, an encoder counts where it was pre-trained.
    for manifest in record.store.readable(sorted(finished)):
        if identity := identity_of(manifest):
            made_in[identity.environment].append(manifest)
    for name, manifests in sorted(made_in.items()):
        findings += [f"A note on {name}: {fault}" for fault in health.faults(manifests)]
    return Health(findings, health.summary(results, checks) if results.curves else None)


def main() -> None:
    overview = Overview.read()
    try:
        found = health_of({*overview.sound, *filter(is_done, overview.jobs)})
    except UserError as error:
        sys.exit(str(error))
    print(msgspec.json.encode(found).decode())


if __name__ == "__main__":
    main()
