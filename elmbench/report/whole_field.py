"""What a page leaves out, and how its model does against every stored one."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from elmbench.analysis.field import field_of, stored_name
from elmbench.analysis.statistics import PairTest, rank_models
from elmbench.data.suites import suite_members
from elmbench.report.answer import WEIGHTED
from elmbench.report.view import View
from elmbench.report.wording import in_prose, naming, sentences
from elmbench.wording import counted

BEST_RANDOM = "the best stored model on a random layer"
MOST_IN_CAPTION = 4  # names of the models that were left out


@dataclass(frozen=True)
class Match:
    """Holds a test, and the results whose titles and scores it refers to."""

    view: View
    test: PairTest


class WholeField:
    """Sets a page's `model` among the stored ones: its focus, or else its winner if it left rivals out.

    `whole` is the run, where the page shows only a part of it.
    """

    def __init__(self, view: View, whole: View | None = None) -> None:
        self.view, self.model, self.whole = view, view.focus, whole
        self.field = None if view.config["timing"] else field_of(view.results)
        if not view.focus and view.scored and self.rivals_left_out:
            self.model = next(iter(rank_models(view.results).ranks.index), None)
        beside = self.field.beside(self.model) if self.field and self.model else None
        self.beside = View(beside) if beside else None  # the model and the stored rivals

    @cached_property
    def rivals_left_out(self) -> list[str]:
        """Lists the titles of the stored models that the page lacks."""
        return list(map(self.field.stored.model_title, self.field.left_out())) if self.field else []

    @cached_property
    def best_random(self) -> Match | None:
        """Sets the model against the best on a random layer. A pair that the page has keeps the page's verdict."""
        if not (self.field and self.beside and self.model):
            return None
        if not (rival := self.field.best_on_random_layer(self.beside.results)):
            return None
        tests, pair = rank_models(self.view.results).tests, (self.model, self.field.namesake(rival) or "")
        if pair in tests and (tests[pair].n_datasets, len(self.beside.scored)) == self._size(pair[0]):
            return Match(self.view, tests[pair])
        return Match(self.beside, rank_models(self.beside.results).tests[self.model, stored_name(rival)])

    def _size(self, model: str) -> tuple[int, int]:
        """Counts the datasets and the cases on which the model has a score."""
        cases = [case for case in self.view.scored if model in self.view.finished(case)]
        return len({self.view.cases[case].dataset for case in cases}), len(cases)

    def cuts(self, most: int = MOST_IN_CAPTION) -> str:
        """Says which datasets and rivals are left out, which have one repeat, and whether the classes were weighted."""
        view, whole = self.view, self.whole or self.view
        n_stored = len(self.field.models) if self.field else 0
        hidden = whole.titles(model for model in whole.models if model not in view.models)
        stored = f"Left out are {len(self.rivals_left_out)} of the {n_stored} stored models:"
        return sentences(
            *self._dataset_cuts(),
            naming(stored, self.rivals_left_out, most),
            naming("Models of the run that are not shown:", hidden, most),
            naming("Scored on one repeat only:", self._with_one_repeat()),
            self._class_weights() if view.class_weights else "",
        )

    def _with_one_repeat(self) -> list[str]:
        view, slow = self.view, self.view.config["cv"].get("one_repeat_for", ())
        has_repeats = any(info.repeats > 1 for info in view.datasets.values())
        return view.titles(model for model in view.models if has_repeats and model in slow)

    def _class_weights(self) -> str:
        view = self.view
        plain = [model for model in view.models if view.config["model"][model].get("class_weight")]
        exception = f", but for {in_prose(view.titles(plain))}" if plain else ""
        return f"The models were fitted with {WEIGHTED}{exception}."

    def _dataset_cuts(self) -> list[str]:
        view, shares = self.view, []
        for origin, count in Counter(info.origin for info in view.datasets.values()).items():
            if origin.startswith("suite:") and count < (size := len(suite_members(origin.partition(":")[2]))):
                shares.append(f"{count} of the {size} sets of {origin}")
        if self.whole and len(view.datasets) < len(self.whole.datasets):
            shares.append(f"{len(view.datasets)} of the {len(self.whole.datasets)} datasets of the run")
        lines = [naming("The data is", shares)]
        if view.focus and 0 < (count := self._size(view.focus)[0]) < len(view.datasets):
            lines.append(f"The scores of {view.title(view.focus)} cover only {counted(count, 'dataset')}.")
        return lines

    def caveat(self) -> str:
        """Says how far the stored scores can be set beside the run's."""
        if not (self.field and self.model):
            return ""
        changed = in_prose(self.field.changed_settings(), 20)
        if not self.beside:
            return (
                changed and f"No stored score can be set beside these, since this run differs in {changed}."
            )
        return changed and f"The stored scores come from a run that differs from this one in {changed}."
