"""Run the `fast` solver and the report's protocol on the same orders of MNIST, at T = 1,000.

python scripts/compare_solvers.py                      # about a quarter of an hour of one core
python scripts/compare_solvers.py --orders 4 --models gmm-spherical
"""

import argparse

import numpy as np

from regret_dynamics.measure.growth import growth_of
from regret_dynamics.measure.orders import regret_curves, run_orders
from regret_dynamics.measure.regret import RegretRun
from regret_dynamics.solvers import MODELS

ROUNDS = [62, 250, 1000]  # the three that the growth test reads


def summary(runs: list[RegretRun]) -> str:
    regrets = regret_curves(runs).mean(axis=0)[np.array(ROUNDS) - 1]
    return (
        f"regret at {ROUNDS}: {', '.join(f'{value:,.2f}' for value in regrets)}; "
        f"best at T: {np.mean([run.best[-1] for run in runs]):,.2f}\n"
        f"    regret: {growth_of(regret_curves(runs))}\n"
        f"    regret_vs_final: {growth_of(regret_curves(runs, 'regret_vs_final'))}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--orders", type=int, default=1)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    asked = parser.parse_args()
    for model in asked.models:
        for solver in ("fast", "sklearn"):
            runs = run_orders("mnist", asked.orders, model=model, solver=solver, comparator_rounds=ROUNDS)
            print(f"{model}, {solver}: {summary(runs)}", flush=True)
