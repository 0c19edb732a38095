"""The tables that compare models across datasets."""

import math

from elmbench.analysis import statistics
from elmbench.analysis.statistics import PairTest, Ranking, compare_pairs, dataset_points, rank_models
from elmbench.report import method
from elmbench.report.parts import Cell, Cells, Table, filled
from elmbench.report.view import View
from elmbench.report.wording import duration, in_prose, naming, p_value, sentences, two_places
from elmbench.wording import counted

TOO_FEW = "Too few datasets to conclude anything"
WILCOXON = "Wilcoxon's test"


def _p_cell(p: float) -> Cell | str:
    return "" if math.isnan(p) else Cell(p_value(p), plain=f"{p:.4g}")


def pair_record(test: PairTest) -> dict[str, Cell | str]:
    return {
        "Wins": str(test.wins),
        "Ties": str(test.ties),
        "Losses": str(test.losses),
        "Mean difference": two_places.signed(test.mean),
        "95% interval": two_places.interval(test.low, test.high, signed=True),
        "Wilcoxon p": _p_cell(test.p),
        "Holm p": _p_cell(test.p_holm),
    }


def pair_title(view: View, test: PairTest) -> str:
    return f"{view.title(test.model)} − {view.title(test.rival)}"


def too_few(n_pairs: int) -> str:
    sweep = f"even a clean sweep needs {statistics.fewest_for_wilcoxon(n_pairs)} datasets to be significant"
    return f"{TOO_FEW}: with {counted(n_pairs, 'pair')} of models, {sweep}."


def comparison_remarks(view: View, tests: list[PairTest]) -> list[str]:
    remarks = [] if all(test.is_tested for test in tests) else [too_few(len(tests))]
    if any(test.rival == view.results.control_of(test.model) for test in tests):
        remarks.append("A control is the base with the variant's values. The base's Holm p counts it too.")
    if len(view.scored) > len(view.datasets):
        remarks.append(
            "A dataset with several scalings, split sizes or noise levels counts once, with its mean."
        )
    return remarks


def other_settings(view: View, model: str) -> str:
    """Says that a model has the very parts of its base, with the settings that differ and what they gain."""
    search, base = view.results.searches.get(model, {}), view.config["model"][model]["base"]
    test = rank_models(view.results).tests.get((model, base))
    if search.get("other_settings") is None or not (test and test.n_datasets):
        return ""
    opening = f"{view.title(model)} is its base, {view.title(base)},"
    if not search["other_settings"]:
        return f"{opening} under another name."
    settings = in_prose([f"{name} ({search['ranges'][name]})" for name in search["other_settings"]], 20)
    return f"{opening} at other settings: {settings}. Their gain is {two_places.signed(test.mean)} points."


def differences_caption(view: View) -> str:
    text = f"Differences in corrected {view.metric} across datasets, in points, with {WILCOXON}."
    return sentences(text, method.point_meaning(view))


def base_table(view: View, drop: bool) -> Table | None:
    """Compares the models with Drop, or those without, with the base models that they name."""
    pairs = [pair for pair in statistics.base_pairs(view.results, drop) if {*pair} <= {*view.models}]
    tests = [rank_models(view.results).tests[pair] for pair in pairs]
    optimistic = compare_pairs(view.results, pairs, "best_on_test")
    records = [
        {"Comparison": pair_title(view, test), **pair_record(test)}
        | {"By best on test": f"{other.wins} / {other.ties} / {other.losses}"}
        for test, other in zip(tests, optimistic, strict=True)
        if test.n_datasets
    ]
    name, kind = ("drop_against_base", "Drop model") if drop else ("against_base", "variant")
    caption = f"{differences_caption(view)} The last column's wins, ties and losses are optimistic."
    remarks = [*(other_settings(view, model) for model in dict(pairs)), *comparison_remarks(view, tests)]
    table = Table(name, f"Each {kind} against its base model", caption, *filled(records), remarks)
    return table if records else None


def gaps_in_ranks(view: View, ranking: Ranking) -> str:
    """Names the models that lack a score on some datasets."""
    partial = [model for model in ranking.ranks.index if ranking.counts[model] < ranking.n_datasets]
    unranked = [model for model in view.models if model not in ranking.ranks]
    return sentences(
        naming("Ranked on only the datasets where they have a score:", view.titles(partial)),
        naming("Not ranked, for lack of a score on half of the datasets:", view.titles(unranked)),
    )


def rank_table(view: View) -> Table | None:
    ranking = rank_models(view.results)
    if len(ranking.ranks) < 2:
        return None
    best, points = ranking.ranks.index[0], dataset_points(view.results)
    has_gaps = (ranking.counts[ranking.ranks.index] < ranking.n_datasets).any()
    records = [
        {
            "Model": view.title(model),
            "Mean rank": two_places(rank),
            "Mean points" if view.is_regression else "Mean score": two_places(points[model].mean()),
            "Median": two_places(points[model].median()),
            "Datasets": str(ranking.counts[model]) if has_gaps else "",
            "Mean time": duration(view.mean_seconds(model)),
            "Holm p": "" if model == best else _p_cell(ranking.tests[best, model].p_holm),
        }
        for model, rank in ranking.ranks.items()
    ]
    caption = sentences(
        f"By corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}.",
        method.point_meaning(view),
        "The time is that of the whole grid on one split.",
        f"Holm p compares a model with the first, by {WILCOXON}." if ranking.is_tested else "",
    )
    remarks = ["" if ranking.is_tested else too_few(ranking.n_pairs), *comparison_remarks(view, [])]
    return Table("ranks", "Mean ranks", caption, *filled(records), [*remarks, gaps_in_ranks(view, ranking)])


def friedman_table(view: View) -> Table | None:
    points = dataset_points(view.results)[rank_models(view.results).ranks.index].dropna()
    if not (found := statistics.friedman(points)):
        return None
    n_datasets, freedom = len(points), points.shape[1] - 1
    both = f"{freedom} and {freedom * (n_datasets - 1)}"
    rows: list[Cells] = [
        ["Friedman's χ²", two_places(found["chi2"]), str(freedom), _p_cell(found["chi2_p"])],
        ["Iman and Davenport's F", two_places(found["f"]), both, _p_cell(found["f_p"])],
        ["Nemenyi's critical difference at 5%", two_places(found["critical_difference"]), "", ""],
    ]
    caption = f"For {freedom + 1} models on {n_datasets} datasets. The verdicts rest on {WILCOXON}, and not on these."
    columns = ["Statistic", "Value", "Degrees of freedom", "p"]
    return Table("friedman", "Tests on the ranks", caption, columns, rows)
