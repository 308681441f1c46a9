"""How the bundled Manhattan's simulated days compare with the real training days.

python -m benchmarks.simulated_days NEURADP_FOLDER
"""

import sys

import zoo

if __name__ == "__main__":
    sources = {
        "Real training days": {"source": "neuradp", "path": sys.argv[1], "split": "train"},
        "Simulated training days": {"split": "train"},
    }
    print("| Days | Orders a day | `first_come` income | Served |\n|---|---|---|---|")
    for name, data in sources.items():
        results = zoo.evaluate(["first_come"], "hailing", data=data, episodes=2)
        orders, own = results.data["orders"]["train"] / len(results.days), results.policies["first_come"]
        print(f"| {name} | {orders:,.0f} | {own['income']['mean']:,.0f} | {own['response_rate']['mean']:.1%} |")
