"""TVal's discount and its log, on the validation day.

python -m benchmarks.tune_tval NEURADP_FOLDER
"""

import sys

from zoo import load, load_scenario
from zoo.city import draw_days
from zoo.data.dataset import training_dataset
from zoo.evaluation.compare import compare
from zoo.rules.hailing import TVal
from zoo.sim.hailing.log import first_come_log, join_logs

GAMMAS = (0.8, 0.9, 0.95, 0.99, 0.999)

if __name__ == "__main__":
    data = training_dataset({"source": "neuradp", "path": sys.argv[1]}, None)
    scenario = load_scenario("hailing").resolve(data.city)
    print(f"| Log | {' | '.join(f'gamma {gamma}' for gamma in GAMMAS)} |\n|---|{'---|' * len(GAMMAS)}")
    for name, days in {"Simulated days": draw_days(data.city, range(4)), "The real training days": data.train}.items():
        log = join_logs([first_come_log(data.city, scenario, day) for day in days])
        policies = {"first_come": load("first_come")} | {str(gamma): TVal.from_log(log, gamma) for gamma in GAMMAS}
        scores = compare(policies, scenario, data.city, data.validation, range(2)).policies
        print(f"| {name} |", *(f"{scores[str(gamma)]['gain']['mean']:+.1%} |" for gamma in GAMMAS))
