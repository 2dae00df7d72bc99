"""Run random violent studies. Exit status 1 means that a target is missed."""

import logging
import sys
from pathlib import Path

from benchmarks.campaign.report import describe, meets_targets, report
from benchmarks.campaign.studies import draw, study_tables
from benchmarks.campaign.worker import run_all
from benchmarks.case import REFERENCE, ROOT, write_study
from benchmarks.report import figures_parser, write_figures


def main() -> int:
    parser = figures_parser("benchmarks.campaign", __doc__)
    parser.add_argument("--count", type=int, default=3000, help="of runs; default: 3000")
    parser.add_argument("--first", type=int, default=0, help="the first seed; default: 0")
    parser.add_argument("--seed", type=int, help="run this seed alone")
    parser.add_argument("--study", type=Path, metavar="FOLDER", help="write that seed's study")
    parser.add_argument("--time-limit", type=float, default=300.0, help="s a run; default: 300")
    arguments = parser.parse_args()
    if arguments.count < 1 or not arguments.time_limit > 0:
        parser.error("--count and --time-limit must be above 0.")
    if arguments.study and arguments.seed is None:
        parser.error("--study writes one run's study. Name the run with --seed.")
    if not (grids := REFERENCE / "grids").is_dir():
        parser.error(f"there is no {grids}. Set GRIDOXIDE_REFERENCE to the reference folder.")

    logging.disable(logging.WARNING)
    if arguments.study:
        arguments.study.mkdir(parents=True, exist_ok=True)
        print(write_study(study_tables(draw(arguments.seed)), arguments.study))
        return 0
    is_single = arguments.seed is not None
    first, count = (arguments.seed, 1) if is_single else (arguments.first, arguments.count)
    outcomes = []
    for outcome in run_all([draw(first + run) for run in range(count)], arguments.time_limit):
        outcomes.append(outcome)
        if is_single or outcome.has_stopped or not meets_targets([outcome]):
            print(describe(outcome), flush=True)
    if not is_single:
        text = f"Seeds {first:,} to {first + count - 1:,}:\n\n{report(outcomes)}"
        print(f"\n{text}")
        if arguments.write:
            write_figures(ROOT / "docs" / "reference/robustness.md", text)
    return 0 if meets_targets(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
