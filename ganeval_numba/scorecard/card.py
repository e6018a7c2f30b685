"""The result of ``evaluate``: scores with intervals and floors, as text, a DataFrame or JSON."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

from ganeval_numba.base import storage
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.package import __version__
from ganeval_numba.base.results import MethodNote, Score, Status
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.display import jupyter, paper, text_table
from ganeval_numba.display.latex import latex
from ganeval_numba.display.markdown import markdown
from ganeval_numba.display.model import MetricNames
from ganeval_numba.display.notes import key_to, reading_of, select_notes, sentences_of
from ganeval_numba.metrics.catalogue import METRICS, Metric
from ganeval_numba.scorecard.protocol import protocol

if TYPE_CHECKING:
    import pandas as pd

    from ganeval_numba.data.samples import Samples

SCHEMA = 2

_COLUMNS_SHOWN, _NAME_LENGTH = 5, 40


@dataclass(frozen=True)
class InputRecord:
    """What was scored: its name, its size, and what made its features, where those are known."""

    name: str
    rows: int | None
    features: int
    extractor: str | None = None
    fingerprint: str | None = None

    @classmethod
    def of(cls, samples: "Samples") -> "InputRecord":
        """Return the record of a loaded set."""
        origin = samples.extractor, samples.fingerprint
        return cls(samples.name, samples.rows, samples.width, *origin)

    def __str__(self) -> str:
        rows = "unknown" if self.rows is None else f"{self.rows:,}"
        return f"{text_table.printable(self.name)} ({rows} rows)"


@dataclass(frozen=True, repr=False)
class Scorecard(Mapping[str, Score]):
    """Scores by metric name, as in ``card["fid"].value``.

    Attributes
    ----------
    skipped
        For each metric that was asked for but could not run, the reason.
    inputs
        A record of ``"real"``, ``"fake"`` and, if given, ``"train"``.
    notes
        Remarks on the inputs. Each score has its own as well. Printing leaves out the routine ones;
        see :meth:`to_text`.
    diagnosis
        The faults that were found, strongest first. It is made whenever floors are.
    reading
        The diagnosis in sentences, with what was not found and what could not be judged.
    details
        Results for single rows or classes, from the metrics that ran: ``"prdc"``, ``"realism"``,
        ``"nearest_training_rows"``, ``"prd"``, ``"per_class_fid"``, ``"reverse_kl"`` and
        ``"ndb"``; and for tables ``"column_shapes"``, ``"pair_relations"``, ``"detection"`` and
        ``"copied_rows"``. Not saved.
    samples
        The loaded inputs, whose rows ``details`` refer to. Not saved.
    own_metrics
        The declarations of the metrics that were given as functions.
    """

    scores: Mapping[str, Score]
    skipped: Mapping[str, str]
    inputs: Mapping[str, InputRecord]
    settings: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    version: str = __version__
    diagnosis: tuple[Finding, ...] = ()
    reading: list[str] = field(default_factory=list)
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)
    samples: Mapping[str, "Samples"] = field(default_factory=dict, compare=False)
    own_metrics: Mapping[str, Metric] = field(default_factory=dict, compare=False)
    _saved_columns: list[dict[str, Any]] | None = field(default=None, compare=False)

    def __getitem__(self, name: str) -> Score:
        if name in self.scores:
            return self.scores[name]
        reason = self.skipped.get(name, f"This scorecard has {', '.join(self.scores)}.")
        raise KeyError(f"{name} was not computed. {reason}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return jupyter.card_html(self, self._worst_records)

    def to_text(self, *, all_notes: bool = False) -> str:
        """Return what ``print`` shows: the reading, the scores, and the notes that bear on them.

        ``all_notes`` adds the routine notes on method, and the inputs that would add more metrics.
        """
        return "\n".join(
            [
                self.title,
                *text_table.section("Reading", reading_of(self, all_notes=all_notes)),
                "",
                *text_table.align(self._cells()),
                *self._worst_columns(),
                *text_table.paragraph(" ".join(key_to([self]))),
                *select_notes({"": self}, all_notes=all_notes).lines(),
            ]
        )

    @property
    def title(self) -> str:
        """What was scored against what, with the sizes."""
        real, fake = self.inputs["real"], self.inputs["fake"]
        of_tables = any(self.metric(name).group == "table" for name in self)
        is_table = self.samples["real"].is_table if self.samples else of_tables
        unit = "column" if is_table or of_tables else "feature"
        return f"{fake} against {real}, {real.features:,} {unit}{'s' * (real.features != 1)}"

    @property
    def protocol(self) -> str:
        """How the scores were made, for a methods section: rows, features, k, seed and version."""
        return protocol([self])

    @property
    def columns(self) -> "pd.DataFrame":
        """A row for each column, the one furthest below its floors first.

        ``shape`` is the column's own score, and ``relations`` the weighted mean of its pairs'; each
        has a floor. ``worst_partner`` is the other column of its worst pair. ``real_gaps`` and
        ``fake_gaps`` are shares of missing cells, and ``unseen`` of generated cells outside the
        real range or categories. ``detection_clue`` is what it adds to the classifier's score.

        It has no rows for statistics, images or texts, nor for over 200 columns unless their shapes
        were scored.
        """
        from ganeval_numba.metrics.tabular.summary import as_frame

        return as_frame(self._column_records)

    def metric(self, name: str) -> Metric:
        """Return what a metric declares of itself: its meaning, group, direction and bounds."""
        return self.own_metrics.get(name) or METRICS[name]

    def sections(self) -> dict[str, list[str]]:
        """Return the metrics' names under the headings that a table shows them under."""
        sections: dict[str, list[str]] = {}
        for name in sorted(self, key=lambda name: not self.metric(name).leads):
            metric = self.metric(name)
            title = "Headline" if metric.leads else metric.group.capitalize()
            sections.setdefault(title, []).append(name)
        return sections

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each metric that ran, indexed by its name."""
        import pandas as pd

        rows = [
            {
                "metric": name,
                "group": self.metric(name).group,
                "direction": self.metric(name).direction,
                "value": score.value,
                **dict(zip(("low", "high"), score.interval or (math.nan,) * 2, strict=True)),
                "floor": math.nan if score.floor is None else score.floor,
                "floor_real_rows": score.floor_rows[0] if score.floor_rows else math.nan,
                "floor_fake_rows": score.floor_rows[1] if score.floor_rows else math.nan,
                "pvalue": math.nan if score.pvalue is None else score.pvalue,
                "notes": " ".join(score.notes),
                "status": score.status,
            }
            for name, score in self.items()
        ]
        return pd.DataFrame(rows).set_index("metric")

    def to_latex(
        self,
        metrics: MetricNames = None,
        *,
        names: Mapping[str, str] | None = None,
        caption: bool = True,
    ) -> str:
        """Return the scores as a LaTeX table, which needs only the package booktabs.

        Parameters
        ----------
        metrics
            The metrics to show; by default all.
        names
            Other names for some of them, such as ``{"fid": "FD-DINOv2"}``. Names are escaped.
        caption
            Give a ``table`` whose caption has the protocol and the key, and not a bare ``tabular``.
        """
        return latex(paper.of_card(self, metrics, names), caption=caption)

    def to_markdown(
        self,
        metrics: MetricNames = None,
        *,
        names: Mapping[str, str] | None = None,
        caption: bool = True,
    ) -> str:
        """Return the table of :meth:`to_latex` as Markdown, with the caption below it."""
        return markdown(paper.of_card(self, metrics, names), caption=caption)

    def to_scalars(self, prefix: str = "") -> dict[str, float]:
        """Return a flat dictionary of finite numbers, for TensorBoard or any other logger.

        Each metric has its value under ``prefix`` and its name. The endings ``_low``, ``_high``,
        ``_floor`` and ``_pvalue`` hold those that it has. ``_ok`` is 1 if its status is ``"ok"``,
        and 0 if the value is only a lower bound or is unreliable.
        """
        numbers: dict[str, float | None] = {}
        for name, score in self.items():
            low, high = score.interval or (None, None)
            beside = {"low": low, "high": high, "floor": score.floor, "pvalue": score.pvalue}
            numbers[name] = score.value
            for ending, number in (beside | {"ok": score.status == "ok"}).items():
                numbers.setdefault(f"{name}_{ending}", number)  # a metric may have such a name
        known = {key: float(number) for key, number in numbers.items() if number is not None}
        return {prefix + key: number for key, number in known.items() if math.isfinite(number)}

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the JSON document."""
        return {
            "schema": SCHEMA,
            "version": self.version,
            "inputs": {role: asdict(record) for role, record in self.inputs.items()},
            "settings": dict(self.settings),
            "metrics": {
                name: {
                    **asdict(score),
                    "group": self.metric(name).group,
                    "direction": self.metric(name).direction,
                }
                for name, score in self.items()
            },
            "own_metrics": {
                name: {key: getattr(metric, key) for key in ("meaning", "group", "direction")}
                for name, metric in self.own_metrics.items()
            },
            "columns": self._column_records,
            "diagnosis": [{"headline": one.headline, **asdict(one)} for one in self.diagnosis],
            "reading": self.reading,
            "skipped": dict(self.skipped),
            "notes": self.notes,
            "method_notes": sorted({n for n in sentences_of(self) if isinstance(n, MethodNote)}),
        }

    def to_json(self) -> str:
        """Return JSON that records the scores, sizes, settings and version."""
        return storage.to_json(self.to_dict())

    def save(self, path: storage.PathLike) -> None:
        """Write :meth:`to_json` to a file."""
        storage.write_text(path, self.to_json())

    @classmethod
    def load(cls, path: storage.PathLike) -> "Scorecard":
        """Read a saved scorecard, or the output of ``ganeval score --json``."""
        return cls.from_dict(storage.read_json(path, kind="scorecard", schema=SCHEMA), str(path))

    @classmethod
    def from_dict(cls, document: Mapping[str, Any], name: str = "This") -> "Scorecard":
        """Undo :meth:`to_dict`. An error calls the document ``name``."""
        try:
            inputs = {role: InputRecord(**entry) for role, entry in document["inputs"].items()}
            routine = {note: MethodNote(note) for note in document.get("method_notes", ())}

            def marked(notes: Iterable[str]) -> tuple[str, ...]:
                return tuple(routine.get(note, note) for note in notes)

            card = cls(
                {
                    name: _read_score({**entry, "notes": marked(entry["notes"])})
                    for name, entry in document["metrics"].items()
                },
                {name: routine.get(why, why) for name, why in document["skipped"].items()},
                inputs,
                dict(document["settings"]),
                marked(document["notes"]),
                document["version"],
                tuple(map(Finding.from_dict, document["diagnosis"])),
                list(marked(document["reading"])),
                own_metrics={
                    name: Metric(name, **entry)
                    for name, entry in document.get("own_metrics", {}).items()
                },
                _saved_columns=[dict(record) for record in document.get("columns", [])],
            )
            # These touch every entry, so a damaged one fails here and not later.
            str(card)
            card.to_dict()
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{name} is not a scorecard that this release can read: {error!r:.80}."
            ) from error
        return card

    @cached_property
    def _column_records(self) -> list[dict[str, Any]]:
        if self._saved_columns is not None or not self.samples:
            return self._saved_columns or []
        from ganeval_numba.metrics.tabular.summary import column_records
        from ganeval_numba.scorecard.sides import Side

        real, fake = (Side(self.samples[role]).table for role in ("real", "fake"))
        if real is None or fake is None:
            return []
        return column_records(real, fake, self.details, self.settings["rng"])

    @property
    def _worst_records(self) -> list[dict[str, Any]]:
        is_of_tables = any(self.metric(name).group == "table" for name in self)
        return self._column_records[:_COLUMNS_SHOWN] if is_of_tables else []

    def _worst_columns(self) -> list[str]:
        if not self._worst_records:
            return []
        keys = ("shape", "shape_floor", "relations", "relations_floor")
        rows = [
            [f"  {text_table.printable(record['column'])[:_NAME_LENGTH]}"]
            + ["" if record[key] is None else f"{record[key]:.3f}" for key in keys]
            for record in self._worst_records
        ]
        header = ["Columns, worst first", "shape", "floor", "relations", "floor"]
        return ["", *text_table.align([header, *rows])]

    def _cells(self) -> list[list[str]]:
        header = ["", "value", "95 % interval", "status", "p", "floor", "floor's rows", "better"]
        cells = {
            name: [
                f"  {text_table.printable(name)}",
                text_table.number(score.value),
                text_table.span(score.interval),
                text_table.caveat(score.status),
                "" if score.pvalue is None else f"{score.pvalue:.2g}",
                text_table.number(score.floor),
                " v ".join(f"{rows:,}" for rows in score.floor_rows or () if rows),
                self.metric(name).direction_text,
            ]
            for name, score in self.items()
        }
        used = [any(row[column] for row in cells.values()) for column in range(len(header))]
        rows = [list(compress(header, used))]
        for title, members in self.sections().items():
            rows += [[title], *(list(compress(cells[name], used)) for name in members)]
        return rows


def read_estimate(entry: Mapping[str, Any]) -> tuple[float, tuple[float, float] | None]:
    """Return a stored value and interval. JSON has null in the place of NaN and infinity."""
    value = math.nan if entry["value"] is None else entry["value"]
    if entry["interval"] is None:
        return value, None
    low, high = entry["interval"]
    return value, (-math.inf if low is None else low, math.inf if high is None else high)


def _read_score(entry: dict[str, Any]) -> Score:
    return Score(
        *read_estimate(entry),
        entry["notes"],
        entry["floor"],
        entry["floor_rows"] and tuple(entry["floor_rows"]),
        entry["pvalue"],
        status=entry.get("status") or _status_in_version_1(entry["notes"]),
    )


def _status_in_version_1(notes: tuple[str, ...]) -> Status:
    """Version 1 had no field for it, and began a note with it instead."""
    for status in ("unreliable", "lower bound"):
        if any(note.lower().startswith(f"{status}:") for note in notes):
            return status
    return "ok"
