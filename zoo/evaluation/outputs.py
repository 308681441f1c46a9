"""Run a comparison and write its files."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from zoo.arrays import Floats
from zoo.data.dataset import Dataset
from zoo.evaluation.compare import Listener, compare
from zoo.evaluation.fleet_check import FleetCheck
from zoo.evaluation.report import Report
from zoo.evaluation.results import Results
from zoo.evaluation.stress import stress_gains
from zoo.evaluation.uninformative import OrdersPlayed
from zoo.evaluation.wait_check import WaitCheck
from zoo.sim.protocol import Outcome, Policy, Scenario
from zoo.sim.tasks import task_named
from zoo.storage import atomic, write_json


def compare_into(
    out: Path | None,
    policies: Mapping[str, Policy],
    scenario: Scenario,
    dataset: Dataset,
    seeds: Sequence[int],
    listeners: Sequence[Listener] = (),
    workers: int | None = None,
    animate: bool = False,
    stress: bool = False,
) -> Results:
    """Compare on the data set's test days. `results.json` comes last, so it marks a finished run."""
    fleet = FleetCheck(scenario, dataset.city, dataset.test)
    played = OrdersPlayed()
    waits = WaitCheck()
    recorders, listeners = None, [*listeners, played, waits, *([fleet] if fleet.logged else [])]
    with ExitStack() as stack:
        if out is not None:
            report = Report(policies, scenario, dataset, animate)
            recorders = report.recorders
            orders = _OrderWriter(stack.enter_context(atomic(out / "orders.parquet")), fleet.names_vehicles)
            listeners = [*listeners, report.listen, stack.enter_context(orders)]
        results = compare(policies, scenario, dataset.city, dataset.test, seeds, listeners, recorders, workers)
    results.data, results.fleet = dataset.summary, waits.added_to(fleet.figures(), results.baseline)
    results.limits = task_named(scenario.task).data_limits(dataset.test)
    results.warnings = played.warnings(seeds, results.bound)
    if stress:
        results.stress = stress_gains(results, policies, scenario, dataset, seeds, workers)
    if out is not None:
        try:
            report.write(out, results)
        except Exception:  # the numbers outlive a failed report; an interrupted run stays unfinished
            write_json(out / "results.json", results.to_dict())
            raise
        write_json(out / "results.json", results.to_dict())
    return results


class _OrderWriter:
    """Writes each episode as it ends, so that memory does not grow with their number."""

    def __init__(self, path: Path, names_vehicles: bool) -> None:
        """If any day names its vehicles, the other days' numbers are written as text too."""
        self.path, self.names_vehicles = path, names_vehicles
        self.writer: pq.ParquetWriter | None = None

    def __enter__(self) -> "_OrderWriter":
        return self

    def __exit__(self, *_: Any) -> None:
        if self.writer is not None:
            self.writer.close()

    def __call__(self, name: str, episode: int, outcome: Outcome) -> None:
        orders = outcome.orders

        def times(minutes: Floats) -> pa.Array:
            microseconds = np.round(np.nan_to_num(minutes) * 60e6).astype("timedelta64[us]")
            return pa.array(orders.date + microseconds, mask=np.isnan(minutes))

        id_type = None if orders.order_id.dtype.kind in "iuf" else pa.string()
        columns = {
            "policy": pa.repeat(name, len(orders)),
            "episode": np.full(len(orders), episode, dtype=np.int32),
            "order_id": pa.array(orders.order_id, from_pandas=True).cast(
                id_type or pa.from_numpy_dtype(orders.order_id.dtype)
            ),
            "request_time": times(orders.minute),
            "price": orders.price,
            "vehicle_id": self._vehicle_ids(outcome),
            "assigned_time": times(outcome.assigned_min),
            "pickup_time": times(outcome.pickup_min),
            "dropoff_time": times(outcome.dropoff_min),
            "cancelled": np.zeros(len(orders), np.bool_) if outcome.cancelled is None else outcome.cancelled,
        }
        table = pa.table(columns)
        if self.writer is None:
            self.writer = pq.ParquetWriter(
                self.path, table.schema, compression="zstd", use_dictionary=["policy", "episode"]
            )
        self.writer.write_table(table)

    def _vehicle_ids(self, outcome: Outcome) -> pa.Array:
        number = pa.array(outcome.vehicle.astype(np.int32), mask=outcome.vehicle < 0)
        if outcome.vehicle_ids is not None:
            return pa.array(outcome.vehicle_ids, pa.string()).take(number)
        return number.cast(pa.string()) if self.names_vehicles else number
