"""Everything that a finished study writes into its folder."""

from contextlib import closing
from pathlib import Path

from elmbench.analysis.results import Results, save_results
from elmbench.driver import Study
from elmbench.papers import with_papers
from elmbench.report.report import Report
from elmbench.study.folders import claim
from elmbench.study.portable import without_folders
from elmbench.study.progress import Progress

REPORTING = "Writing the report"


def write_outputs(
    study: Study, results: Results, folder: Path, progress: Progress, command: str = ""
) -> tuple[Report, list[str]]:
    """Returns the report, and a line for each thing that the user should know about the files.

    The results of the report also name the models whose refit failed.
    """
    claim(folder, study.config, study.digests, command)
    if not (study.saves_models and (results.summary["status"] == "ok").any()):
        with progress.step(REPORTING):
            report, remarks = _write_report(results, folder)
        if (folder / "saved_models").exists():
            remarks.append("This run saved no models. Those in saved_models/ are an earlier run's.")
        return report, remarks

    from elmbench.winner.saving import ModelSaver

    with closing(ModelSaver(study.cases, results, study.config)) as saver:
        with progress.step(REPORTING):
            report, remarks = _write_report(saver.results_with_code(results), folder)
        with progress.step("Refitting the models on all rows"):
            failed = saver.finish()
            saver.save(folder)
    unsaved = []
    for name, failure in failed.items():
        if failure.was_fitted:
            unsaved.append(failure.describe(name))
        else:
            reason = without_folders(failure.reason, study.config)
            results = results.with_failed_refit(saver.cases[name].name, name, reason)
    results = saver.results_with_explanation(results)
    if failed or len(results.effects) or any(info.thresholds for info in results.cases.values()):
        draft = None if failed else report  # its figures must not promise a model that isn't there
        with progress.step(REPORTING):
            report, remarks = _write_report(saver.results_with_code(results), folder, draft)
    return report, [*remarks, *unsaved]


def _write_report(results: Results, folder: Path, draft: Report | None = None) -> tuple[Report, list[str]]:
    save_results(results, folder)
    report = with_papers(Report(results))
    if draft:
        report.take_figures_from(draft)
    return report, report.write(folder)
