"""The recipes of the auxiliary-task study, with a module for each kind of job."""
