"""The record of a build: which artifacts stand behind each of its config's curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gvflab.analysis.results import Results
from gvflab.catalogue import AUXILIARY, GATHERED
from gvflab.config.judge import without_judge
from gvflab.config.validation import validated
from gvflab.curve_id import CurveId
from gvflab.errors import UserError
from gvflab.layout import STORE
from gvflab.plan.load_config import read_built_config
from gvflab.plan.outputs import Plan
from gvflab.results.changes import staleness
from gvflab.results.matching import Matcher
from gvflab.results.stored_config import comparable
from gvflab.stages.outputs.table import gather
from gvflab.store import configs
from gvflab.store.artifacts import Artifact, DamageError, Store, read_sealed
from gvflab.store.manifest import Manifest

Stages = Mapping[str, Sequence[str]]
"""The ids of artifacts, by stage."""
Finished = list[tuple[CurveId | None, list[Artifact]]]


@dataclass
class Record:
    config: Mapping[str, Any]
    curves: dict[CurveId, Stages]
    feature_norms: dict[CurveId, float | None]
    others: Stages
    swept: dict[CurveId, Stages]
    """The predecessor study's problems, at each value of a sweep."""
    artifacts: Sequence[str]
    """The id of every artifact that the config needs, made or not."""
    store: Store = field(default_factory=lambda: Store(STORE))
    notes: list[str] = field(default_factory=list)
    """What the reader should be told about whatever has been read so far."""

    @classmethod
    def read(cls, files: Sequence[Path] = (), overrides: Sequence[str] = ()) -> Record:
        """The record of the config that is given, or else of the latest build."""
        if not (files or overrides) and (path := configs.latest()):
            config = configs.load(path)
            records = list(filter(Path.exists, [configs.record_of(path)]))
        else:
            config = _config_of(files, overrides)
            records = records_of(config)
        if len(records) > 1:
            saved = ", ".join(str(file.with_suffix(".yaml")) for file in records)
            raise UserError(
                "An earlier release built this config more than once, with settings that gvflab "
                f"no longer has. Give the saved config of the build that you mean: {saved}."
            )
        if records:
            found = read_sealed(records[0])
        else:
            found = Plan(validated(config), checked=False).record(Matcher(Store(STORE)).closest)
        curves = {CurveId(*identity): stages for identity, _, stages in found["curves"]}
        norms = {CurveId(*identity): norm for identity, norm, _ in found["curves"]}
        swept = {CurveId(*identity): stages for identity, stages in found["swept"]}
        return cls(found["config"], curves, norms, found["others"], swept, found["artifacts"])

    def open(self, id: str) -> Artifact:
        """An artifact whose lineage is whole. Its files are checked as they are read."""
        artifact = self.store.open(id)
        for each in artifact.lineage.values():
            if outdated := self.store.open(each["id"]).outdated_by():
                raise DamageError(each["id"], f"was made from other bits of {outdated[0]}")
        return artifact

    def results(self, tables: Iterable[str], wanted: Callable[[CurveId], object] = bool) -> Results:
        """These tables, as far as their curves are finished. Damage is raised, never skipped."""
        gathered = {}
        manifests = dict[str, Manifest]()
        for name in tables:
            groups = self._finished(name, wanted)
            for source in (source for _, sources in groups for source in sources):
                source.check_files()
                manifests |= source.lineage
            if data := gather(name, groups):
                gathered[name] = data
        self.notes += staleness(manifests.values())
        return Results(gathered, self.config, manifests)

    def _finished(self, name: str, wanted: Callable[[CurveId], object]) -> Finished:
        table = GATHERED[name]
        owners = list[tuple[CurveId | None, Stages]]()
        if table.curves:
            curves = self.curves if table.study == AUXILIARY else self.swept
            owners += [each for each in curves.items() if table.curves(each[0]) and wanted(each[0])]
        else:
            owners.append((None, self.others))
        finished: Finished = []
        for identity, stages in owners:
            ids = [id for stage in table.sources for id in stages.get(stage, ())]
            made = [id for id in ids if id in self.store]
            if made == ids:
                finished.append((identity, list(map(self.open, ids))))
            elif made and identity and name == "curves":
                self.notes.append(
                    f"{identity.name} is left out: {len(made)} of its {len(ids)} blocks have run."
                )
        return finished


def _config_of(files: Sequence[Path], overrides: Sequence[str]) -> dict[str, Any]:
    if len(files) == 1 and not overrides and configs.is_saved(files[0]):
        return configs.load(files[0])  # As it was saved, since that names its record.
    return read_built_config(files, overrides).resolved()


def records_of(config: Mapping[str, Any]) -> list[Path]:
    """The file with the record of this config's build, or else those that earlier releases left.

    They had other settings, so they named the same config after another digest.
    """
    own = configs.record_of(configs.path_of(config))
    if own.exists():
        return [own]
    wanted = without_judge(comparable(config))
    alike = []
    for file in configs.records():
        with suppress(DamageError):  # Nothing says that it is of this config.
            if without_judge(comparable(read_sealed(file)["config"])) == wanted:
                alike.append(file)
    return alike
