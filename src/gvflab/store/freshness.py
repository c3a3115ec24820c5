"""Which artifacts must be made. Contents decide that, never timestamps."""

from gvflab.store.artifacts import DamageError, Store
from gvflab.store.recipe import Recipe

NEW = "is not in the store"
WAITING = "has an input that must be made first"


class StalenessCheck:
    """Checks recipes and their ancestors against the store, each once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.recipes: dict[str, Recipe] = {}
        self.pending: dict[str, str] = {}
        """The reason for each artifact that needs a job, inputs first. One that is only `WAITING`
        trains nothing if its inputs come out as they were."""

    def needs_job(self, recipe: Recipe) -> bool:
        if recipe.id not in self.recipes:
            waiting = [parent for parent in recipe.parents if self.needs_job(parent)]
            self.recipes[recipe.id] = recipe
            if reason := fault(self.store, recipe.id, bool(waiting)):
                self.pending[recipe.id] = reason
        return recipe.id in self.pending


def fault(store: Store, id: str, waiting: bool = False) -> str | None:
    """Why an artifact needs a job, or None. `waiting` says that one of its inputs needs one."""
    if id not in store:
        return NEW
    try:
        artifact = store.open(id)
        artifact.check_files()
        artifact.check_code()
    except DamageError as damage:
        return f"is damaged: {damage.problem}"
    if changed := artifact.changed_reads():
        return f"read {changed[0]}, which has changed"
    if waiting:
        return WAITING
    if rebuilt := artifact.outdated_by():
        return f"was made from other bits of {rebuilt[0]}"
    return None
