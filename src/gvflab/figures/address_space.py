"""The check that comes before any use of vl-convert."""

import resource

from gvflab.errors import UserError

GIB = 2**30
NEEDED = 80 * GIB
"""Its JavaScript engine, V8, reserves 64 GiB. The rest is for the other libraries."""


def require_address_space() -> None:
    """Without enough address space, V8 would abort the process with a message about a CagedHeap."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY and limit < NEEDED:
        raise UserError(
            f"Figures cannot be drawn while `ulimit -v` limits virtual memory to {limit / GIB:.1f} "
            "GiB. The library that draws them reserves 64 GiB of addresses, though it uses few. "
            f"Ask for the figures where that limit is {NEEDED // GIB} GiB or more, or unlimited. "
            "What is already built will be kept."
        )
