"""Train a logistic regression on who stopped ordering, and score today's customers with it.

Usage: churn.py train|verify
"""

import json
import math
import os
import sys
from pathlib import Path
from typing import NamedTuple

import duckdb

WAREHOUSE = os.environ.get("LINEAL_WAREHOUSE", "warehouse.duckdb")
# A drill must leave the real files alone.
OUT = Path(os.environ.get("LINEAL_DRILL", ".")) / "out"
MODEL, SCORES = OUT / "churn_model.json", OUT / "churn_scores.csv"

# A coin scores 0.5.
LEAST_AUC = 0.7
FEATURES = {
    "constant": "1",
    "weeks_silent": "ln(weeks_silent)",
    "weeks_known": "ln(weeks_known)",
    "orders": "ln(orders)",
    "order_value": "ln(1 + revenue / orders) - 3.5",
}

Weights = dict[str, float]


class Customer(NamedTuple):
    id: int
    churned: bool | None
    features: dict[str, float]


def customers() -> tuple[list[Customer], list[Customer], list[Customer]]:
    """Those to learn from, those held out to test on, and those to score."""
    columns = ", ".join(FEATURES.values())
    query = f"select customer_id, churned, {columns} from features.customer_value order by 1, as_of"
    with duckdb.connect(WAREHOUSE, read_only=True) as db:
        rows = db.sql(query).fetchall()
    everyone = [Customer(id, y, dict(zip(FEATURES, xs, strict=True))) for id, y, *xs in rows]
    past = [one for one in everyone if one.churned is not None]
    if len({(one.churned, one.id % 3 == 0) for one in past}) < 4:
        sys.exit("features.customer_value has too few customers who left, or who stayed.")
    return (
        [one for one in past if one.id % 3],
        [one for one in past if not one.id % 3],
        [one for one in everyone if one.churned is None],
    )


def risk(weights: Weights, customer: Customer) -> float:
    odds = sum(weight * customer.features[name] for name, weight in weights.items())
    return (1 + math.tanh(odds / 2)) / 2


def fit(examples: list[Customer]) -> Weights:
    """Gradient descent on the log loss."""
    weights = dict.fromkeys(FEATURES, 0.0)
    for _ in range(200):
        errors = [(risk(weights, one) - bool(one.churned), one.features) for one in examples]
        for name in weights:
            weights[name] -= 0.5 * sum(error * xs[name] for error, xs in errors) / len(errors)
    return {name: round(weight, 6) for name, weight in weights.items()}


def auc(weights: Weights, examples: list[Customer]) -> float:
    """How often someone who left is ranked above someone who stayed."""
    left = [risk(weights, one) for one in examples if one.churned]
    stayed = [risk(weights, one) for one in examples if not one.churned]
    return sum((a > b) + (a == b) / 2 for a in left for b in stayed) / len(left) / len(stayed)


def scores(weights: Weights, current: list[Customer]) -> str:
    rows = (f"{one.id},{risk(weights, one):.4f}\n" for one in current)
    return "customer_id,churn_risk\n" + "".join(rows)


def write(path: Path, text: str) -> None:
    """Whoever reads the file sees the old one or the new one, and never a part."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


def train() -> None:
    examples, held_out, current = customers()
    weights = fit(examples)
    model = {"weights": weights, "held_out_auc": round(auc(weights, held_out), 4)}
    write(MODEL, json.dumps(model, indent=2) + "\n")
    write(SCORES, scores(weights, current))
    print(f"Trained on {len(examples)} customers, and scored {len(current)}.")


def verify() -> None:
    """Test the saved model on the warehouse as it is now, whatever score it claims."""
    if not (MODEL.exists() and SCORES.exists()):
        sys.exit("The model or its scores are missing.")
    _, held_out, current = customers()
    weights = json.loads(MODEL.read_text())["weights"]
    score = auc(weights, held_out)
    print(f"AUC {score:.3f} on {len(held_out)} held-out customers.")
    if score < LEAST_AUC:
        sys.exit(f"That is below {LEAST_AUC}.")
    if SCORES.read_text() != scores(weights, current):
        sys.exit("The scores are not this model's, for today's customers.")


if __name__ == "__main__":
    {"train": train, "verify": verify}.get(sys.argv[-1], lambda: sys.exit(__doc__))()
