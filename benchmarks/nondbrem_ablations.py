"""What each part of `nondbrem` is worth on the validation day.

python -m benchmarks.nondbrem_ablations NEURADP_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from tests.building import run_of
from zoo import load_scenario
from zoo.evaluation.dataset import training_dataset

SHORT = ["model=nondbrem", "model.hidden=[64,64]", "trainer.max_epochs=8"]
SHORT += ["datamodule.batches_per_epoch=80", "datamodule.orders_per_epoch=1"]
CHANGES = [
    "seed=0",
    "seed=1",
    "model.target=max",
    "model.sees_destination=false",
    "model.known_reward=false",
    "model.known_reward=false model.discount_by_duration=false",
    "datamodule.supply_jitter=0",
    "model.beta_floor=0.9",
    "model.beta_floor=1.0",
    "model.heads=1",
    "model.eta=0",
]

if __name__ == "__main__":
    data = training_dataset({"source": "neuradp", "path": sys.argv[1]}, None)
    scenario = load_scenario("hailing").resolve(data.city)
    print("| Change | Gain over `first_come` |\n|---|---|")
    for change in CHANGES:
        with tempfile.TemporaryDirectory() as out:
            run = run_of([*SHORT, *change.split()], data.city, scenario, data.train, data.validation, Path(out))
            run.fit()
        print(f"| `{change}` | {run.validation.best['gain']:+.1%} |", flush=True)
