"""Everything that a finished study writes into its folder."""

from pathlib import Path

from elmbench.analysis.results import Results, save_results
from elmbench.papers import build_report
from elmbench.report.report import Report
from elmbench.study.driver import Study
from elmbench.study.folders import claim


def write_outputs(
    study: Study, results: Results, folder: Path, command: str = ""
) -> tuple[Report, list[str]]:
    """Returns the report, and a line for each thing that the user should know about the files."""
    claim(folder, study.config, study.digests, command)
    save_results(results, folder)
    report = build_report(results)
    return report, report.write(folder)
