"""The result of ``evaluate``: scores with intervals and floors, as text, a DataFrame or JSON."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ganeval_numba.base import storage
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.package import __version__
from ganeval_numba.base.results import MethodNote, Note, Score, Status, printable
from ganeval_numba.data.table import aligned
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.display import jupyter, paper, terminal
from ganeval_numba.display.latex import latex
from ganeval_numba.display.markdown import markdown
from ganeval_numba.display.model import MetricNames
from ganeval_numba.display.notes import sentences_of
from ganeval_numba.metrics.catalogue import METRICS, Metric

if TYPE_CHECKING:
    import pandas as pd

    from ganeval_numba.data.samples import Samples

SCHEMA = 3

_COLUMNS_SHOWN = 5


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
        return f"{printable(self.name)} ({rows} rows)"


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
    verdict
        Two or three plain sentences: how good the model is, where it is worst, and whether it
        copies.
    diagnosis
        The faults that were found, largest first. It is made whenever floors are.
    reading
        The diagnosis in sentences, with what was not found and what could not be judged.
    details
        Results for single rows or classes, from the metrics that ran: ``"prdc"``, ``"realism"``,
        ``"nearest_training_rows"``, ``"prd"``, ``"per_class_fid"``, ``"reverse_kl"`` and
        ``"ndb"``; and for tables ``"column_shapes"``, ``"pair_relations"``, ``"detection"``,
        ``"copied_rows"`` and ``"audit"``. Not saved.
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
    verdict: str = ""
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
        """Return what ``print`` shows: the verdict, the reading, the scores and their notes.

        ``all_notes`` adds the routine notes on method, and the inputs that would add more metrics.
        """
        return terminal.card_text(self, self._worst_records, all_notes=all_notes)

    @property
    def title(self) -> str:
        """What was scored against what, with the sizes."""
        real, fake = self.inputs["real"], self.inputs["fake"]
        of_tables = any(self.metric(name).group == "table" for name in self)
        is_table = self.samples["real"].is_table if self.samples else of_tables
        unit = "column" if is_table or of_tables else "feature"
        unit = "trait" if self.settings.get("sequence") else unit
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
            "verdict": self.verdict,
            "reading": self.reading,
            "skipped": dict(self.skipped),
            "notes": self.notes,
            "method_notes": sorted({n for n in sentences_of(self) if isinstance(n, MethodNote)}),
            "note_codes": {n: n.code for n in sentences_of(self) if isinstance(n, Note) and n.code},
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
            codes = dict(document.get("note_codes", {}))
            routine: dict[str, str] = {note: Note(note, code) for note, code in codes.items()}
            routine |= {
                n: MethodNote(n, codes.get(n, "")) for n in document.get("method_notes", ())
            }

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
                document.get("verdict") or document["reading"][0],  # before version 3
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

        real, fake = self.samples["real"], self.samples["fake"]
        if real.table is None or fake.table is None or real.is_embedding:
            return []
        ours, theirs = aligned(real.table, fake.table)
        return column_records(ours, theirs, self.details, self.settings["rng"])

    @property
    def _worst_records(self) -> list[dict[str, Any]]:
        is_of_tables = any(self.metric(name).group == "table" for name in self)
        return self._column_records[:_COLUMNS_SHOWN] if is_of_tables else []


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


def protocol(cards: Collection[Scorecard], each: str = "") -> str:
    """Describe one card, or several of one evaluation: one for ``each`` model or run."""
    card = max(cards, key=len)
    real, fake, settings = card.inputs["real"], card.inputs["fake"], card.settings
    counts = " or ".join(sorted({_count(one.inputs["fake"].rows) for one in cards}))
    training = f" and {_set(card.inputs['train'], 'training')}" if "train" in card.inputs else ""
    takes_k = any("k" in card.metric(name).takes for name in card)
    options = [*[f"k = {settings['k']} neighbours"] * takes_k, f"random seed {settings['rng']}"]
    sentences = [
        f"We scored {counts} generated samples{each and f' per {each}'} against "
        f"{_set(real, 'real')}{training}, in {real.features:,} "
        f"dimension{'s' * (real.features != 1)}, using ganeval_numba {card.version} with "
        f"{' and '.join(options)}."
    ]
    if extractor := real.extractor or fake.extractor:
        from ganeval_numba.data.extractors.hugging_face import describe_extractor  # slow to import

        sentences.append(f"Features are {describe_extractor(extractor)}.")
    if settings.get("scale"):
        sentences.append("For distances, each column was standardised by the real one.")
    if settings.get("chain"):
        sentences.append("The generated samples are what remained after thinning a Markov chain.")
    if rows := settings.get("pairwise_rows"):
        sentences.append(
            f"Metrics that compare samples one by one used {rows:,} of each large set."
        )
    for role in settings.get("stored_moments", ()) if "fid" in card else ():
        side = "generated" if role == "fake" else role
        sentences.append(f"FID used the mean and covariance stored with the {side} samples.")
    if given := settings.get("given"):
        sentences.append(f"The other columns were scored given {', '.join(given)}.")
    if settings.get("sequence"):
        sentences.append("Each sample is a sequence, and the KL is in nats a step.")
    if "target" in settings:
        sentences.append(f"Usefulness is for predicting the column {settings['target']}.")
    return " ".join(sentences)


def _count(rows: int | None) -> str:
    return "the saved statistics of" if rows is None else f"{rows:,}"


def _set(record: InputRecord, role: str) -> str:
    return f"{_count(record.rows)} {role} samples"
