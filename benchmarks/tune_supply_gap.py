"""The weight of the fare and the number of rounds in `supply_gap`, on the validation day.

python -m benchmarks.tune_supply_gap NEURADP_FOLDER
"""

import sys

from zoo import load, load_scenario
from zoo.data.dataset import training_dataset
from zoo.evaluation.compare import compare
from zoo.rules.supply_gap import SupplyGap

FARE_WEIGHTS, ROUNDS = (0, 0.05, 0.1, 0.2, 0.4), (1, 4, 8, 16)

if __name__ == "__main__":
    data = training_dataset({"source": "neuradp", "path": sys.argv[1]}, None)
    scenario = load_scenario("hailing").resolve(data.city)
    usual = scenario.usual_orders(data.city)
    print(f"| Rounds | {' | '.join(f'Fare weight {x}' for x in FARE_WEIGHTS)} |\n|---|{'---|' * len(FARE_WEIGHTS)}")
    for rounds in ROUNDS:
        policies = {"first_come": load("first_come")} | {str(x): SupplyGap(usual, x, rounds) for x in FARE_WEIGHTS}
        scores = compare(policies, scenario, data.city, data.validation, range(2)).policies
        print(f"| {rounds} |", *(f"{scores[str(x)]['gain']['mean']:+.1%} |" for x in FARE_WEIGHTS))
