"""The command line: flags, subcommands and help."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import NoReturn

from elmbench.errors import UserError
from elmbench.settings.catalogue import GROUPS, read_catalogue
from elmbench.settings.config import CLASS_WEIGHTS, METRICS, SCALES, SOLVERS, TASKS

INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")

HELP = f"""\
elmbench compares Extreme Learning Machines by cross-validation and writes tables, figures and a report.

Examples
  elmbench dataset=iris                        the twelve models on one shipped dataset
  elmbench data=my.csv target=diagnosis        on your own table, image folder or openml:ID
  elmbench experiment=choose data=my.csv       a short, varied line-up, to find the best model for your data
  elmbench --config-dir mine experiment=field +model=mine    your model against the field on 85 datasets
  elmbench experiment=dropelm_uci              the DropELM paper's UCI tables
  elmbench "dataset=[iris,heart]" "model=[relm,drop_relm]" grid.p=0.5 cv.repeats=1
  elmbench -m "seed=0,1,2" dataset=iris        a sweep, with a subfolder per job
  elmbench predict FOLDER new.csv              apply a run's best model; also output, model, coverage and threshold
  elmbench report FOLDER                       redraw a run or a folder of runs; also model=, data= and focus=
  elmbench check FOLDER ... [KEY=VALUE ...]    recompute runs and name each score that moved; trust=true runs their code

Settings, as KEY=VALUE
  data                                         files, folders, a glob, suite:NAME or openml:ID; one or a list
  target                                       the column to predict: a name, first, last or a position
  task                                         {", ".join(TASKS)}
  groups, order, test                          a column of people, a column of times, a file of test rows
  ignore, keep, categorical                    columns to leave out, to use although they look like IDs, of codes
  separator, header, decimal, encoding         how to read a text file, where elmbench guesses wrong
  missing, sheet, image_size, colour           the words for a missing value, a workbook's sheet, and images
  backbone                                     a pretrained network for photos, such as facebook/dinov2-small
  focus                                        the model that the report compares with all the others
  stored_baselines                             false fits every model; a list of your earlier runs lends their scores
  grid.c, .lam, .p, .width, .r                 the values to search
  cv.folds, cv.repeats, nested, seed           the cross-validation
  scale                                        {", ".join(SCALES)}
  metric                                       {", ".join(METRICS)}
  class_weight                                 {", ".join(CLASS_WEIGHTS)}
  label_noise, feature_noise                   the share of training rows to corrupt, or a list of shares
  solver                                       {", ".join(SOLVERS)}
  n_jobs, memory_gb, scheduler                 workers, their memory, or a Dask cluster's address
  resume                                       true goes on from the folds of your own code that a run left
  output_dir, data_dir, cache_dir, offline     where files go and come from"""


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line, like all the others."""

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. The flags are -m, --config-dir, --cfg, --version and --help.")


def _make_parser() -> Parser:
    parser = Parser(usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    add = parser.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("--help", "-h", action="store_true", help="show this page")
    add("--version", action="store_true", help="show elmbench's version")
    add("--multirun", "-m", action="store_true", help="run a job for each combination of values such as 0,1")
    add("--config-dir", "-cd", metavar="FOLDER", help="add your own models, datasets and experiments")
    add("--cfg", "-c", choices=["job", "hydra", "all"], help="show the settings instead of running")
    add("--package", "-p", help="with --cfg, the part to show")
    add("--resolve", action="store_true", help="with --cfg, fill in the interpolations")
    add("--info", "-i", nargs="?", const="all", choices=INFO, metavar="PART", help="show how Hydra composes")
    add("--hydra-help", action="store_true", help="show Hydra's help")
    return parser


def dispatch(words: Sequence[str] | None) -> bool:
    """Does what the command line asks, importing only what that needs. Returns whether all of it was done."""
    parser = _make_parser()
    arguments = parser.parse_intermixed_args(words)
    subcommand, *rest = arguments.words or [""]
    if arguments.version:
        from importlib.metadata import version

        print("elmbench", version("elmbench"))
    elif arguments.help:
        catalogue = read_catalogue(arguments.config_dir)
        names = [f"  {group:12}{', '.join(catalogue[group])}" for group in GROUPS]
        listing = [textwrap.fill(line, 110, subsequent_indent=" " * 14) for line in names]
        print(HELP, "", parser.format_help(), "Names", *listing, sep="\n")
    elif subcommand not in ("predict", "report", "check"):
        from elmbench.cli.launch import launch

        return launch(arguments, parser)
    elif arguments.multirun or arguments.cfg or arguments.info:
        raise UserError(f"-m, --cfg and --info have no meaning for {subcommand}. Leave them out.")
    elif subcommand == "predict":
        from elmbench.cli.predict import predict

        predict(rest, arguments.config_dir)
    elif subcommand == "check":
        from elmbench.cli.check import check

        return check(rest, arguments.config_dir)
    elif arguments.config_dir:
        raise UserError("--config-dir has no meaning for report, which runs no model. Leave it out.")
    else:
        from elmbench.cli.stored import redraw

        redraw(rest)
    return True
