# Check the config before any job starts, and take the lock when the first one does.

import os
import sys

from gvflab.errors import UserError
from gvflab.plan.build import Build, StartedBuild

# -P keeps a user's file from standing in for a library of the same name.
PYTHON = [sys.executable, "-P", "-m"]


def plainly(action):
    """Snakemake would wrap the message in a traceback."""

    def attempt(argument):
        try:
            return action(argument)
        except (UserError, OSError) as error:
            sys.exit(str(error))

    return attempt


build = plainly(Build)(config) if workflow.is_main_process else StartedBuild()


onstart:
    allowed = workflow.resource_settings
    slots = min(allowed.cores, os.cpu_count()) if workflow.local_exec else allowed.nodes
    plainly(build.start)(slots)
    # Snakemake 9.27's rate limiter leaves one more polling loop behind after each job. By the
    # hundredth job they take a quarter of a core, and local jobs need no rate limit.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
