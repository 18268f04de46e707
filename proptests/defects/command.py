"""Plants defects in a copy of the GPU source, and runs the ordinary campaign on each. See docs/defects.md."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .mechanical import Mutation, mutations
from .patch import ROOT, Patch, StalePatch, planted_defects
from .planted import HEADER, Result, goals_of, row_of
from .trial import Caught, NoVerdict, Outcome, Survived, run_campaign
from .workshop import DoesNotCompile, Workshop

SEEDS = [1, 2, 3, 4, 5]
# One each of the walk, the table, a mask, an access and a decoding.
QUICK = ["10", "15", "23", "19", "34"]
QUICK_CONTROL_CASES = 1000
# The kernels' outermost header, so that the control is built as a mutant is.
CONTROL_RECOMPILES = ["gpu/kernels/api/kernels/run_thread.hpp"]


def control_passes(workshop: Workshop, pool: ThreadPoolExecutor, seeds: list[int], cases: int | None) -> bool:
    program = workshop.program(Patch("control", ""), CONTROL_RECOMPILES)
    outcomes = list(pool.map(lambda seed: run_campaign(program, seed, cases), seeds))
    passed = [outcome.cases for outcome in outcomes if isinstance(outcome, Survived)]
    if len(passed) < len(seeds):
        print(f"MISSED  the unpatched control fails, so a catch would mean nothing: {outcomes}")
        return False
    print(f"The unpatched control passes {sum(passed):,} cases.\n", flush=True)
    return True


def planted_are_caught(workshop: Workshop, pool: ThreadPoolExecutor, patches: list[Patch], seeds: list[int]) -> bool:
    def result_of(patch: Patch) -> Result:
        program = workshop.program(patch, patch.files)
        return Result(patch, [run_campaign(program, seed) for seed in seeds])

    print(HEADER)
    results = []
    for result in pool.map(result_of, patches):
        print(row_of(result), flush=True)
        results.append(result)
    print()
    goals = goals_of(results)
    for goal in goals:
        print(f"{'met   ' if goal.is_met else 'MISSED'}  {goal.figure}")
    return all(goal.is_met for goal in goals)


def mechanical_are_settled(workshop: Workshop, pool: ThreadPoolExecutor, count: int, seed: int) -> bool:
    """Each is caught, or survivors.tsv says why it cannot be."""

    def outcome_of(mutation: Mutation) -> Outcome | None:
        try:
            return run_campaign(workshop.program(mutation.patch, [mutation.file]), seed)
        except DoesNotCompile:
            return None

    explained = {row.split("\t")[0] for row in Path(__file__).with_name("survivors.tsv").read_text().splitlines()}
    waiting = mutations(seed)
    print(f"{count} of {len(waiting):,} mutations; those that do not compile are passed over.\n")
    verdicts: list[str] = []
    while waiting and (wanted := count - len(verdicts)):
        batch, waiting = waiting[:wanted], waiting[wanted:]
        for mutation, outcome in zip(batch, pool.map(outcome_of, batch), strict=True):
            if outcome is None:
                continue
            if isinstance(outcome, Caught):
                verdict, detail = "caught", f"{outcome.kind}, by case {outcome.cases:,}"
            elif isinstance(outcome, NoVerdict):
                verdict, detail = "MISSED", outcome.why
            else:
                verdict, detail = "explained" if mutation.name in explained else "MISSED", "survived"
            verdicts.append(verdict)
            print(f"{verdict:9}  {mutation.name}  {Path(mutation.file).name}:{mutation.number}  {detail}")
            print(f"    - {mutation.before.strip()}\n    + {mutation.after.strip()}", flush=True)
    print("\n" + ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("caught", "explained", "MISSED")))
    return "MISSED" not in verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/mutants", description=__doc__)
    parser.add_argument("defects", nargs="*", metavar="NUMBER", help="only these planted defects")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="check that every patch applies, and run a few on one seed")
    mode.add_argument("--mechanical", type=int, metavar="N", help="try N mutations, chosen by the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, metavar="S")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a Ninja build of this tree")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if not (arguments.build / "build.ninja").exists():
        parser.error(f"{arguments.build} holds no Ninja build; run `cmake --preset default` first")
    arguments.defects = [number.zfill(2) for number in arguments.defects] or (QUICK if arguments.quick else [])
    if unknown := set(arguments.defects) - {patch.name[:2] for patch in planted_defects()}:
        parser.error(f"there is no planted defect {min(unknown)}")
    return arguments


def run(arguments: argparse.Namespace, pool: ThreadPoolExecutor) -> bool:
    patches = planted_defects()
    for patch in patches:
        patch.check()
    workshop = Workshop(arguments.build.resolve())
    seeds = arguments.seeds[:1] if arguments.quick or arguments.mechanical else arguments.seeds
    if not control_passes(workshop, pool, seeds, QUICK_CONTROL_CASES if arguments.quick else None):
        return False
    if arguments.mechanical:
        return mechanical_are_settled(workshop, pool, arguments.mechanical, seeds[0])
    chosen = [patch for patch in patches if not arguments.defects or patch.name[:2] in arguments.defects]
    return planted_are_caught(workshop, pool, chosen, seeds)


def main() -> int:
    arguments = parse_arguments()
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        return 0 if run(arguments, pool) else 1
    except (StalePatch, DoesNotCompile) as error:
        print(error, file=sys.stderr)
        return 1
    finally:
        pool.shutdown(cancel_futures=True)
