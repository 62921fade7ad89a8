"""Holds lm-eval's scores against `eval.min-score`."""

import math
from pathlib import Path

from runner.launcher import say
from runner.plan import Json
from runner.web import object_in


def result_files() -> list[Path]:
    return [path for depth in range(3) for path in sorted(Path().glob("*/" * depth + "results*.json"))]


def judge(step: Json) -> tuple[str, str]:
    """Gives the evaluation's state, and the reason if it has not passed."""
    if "minScore" not in step:
        return "passed", ""
    scores, wanted = _read_scores(), step.get("metric", "")
    if not scores:
        return "failed", "wrote no scores to hold against eval.min-score"
    tasks = ",".join(step["tasks"]).split(",")
    # A tag's tasks have other names than it, and are then all judged.
    for task in tasks if scores.keys() >= set(tasks) else scores:
        metric = next((name for name in scores[task] if not wanted or f"{name},".startswith(f"{wanted},")), "")
        score = scores[task].get(metric)
        if not isinstance(score, (int, float)) or not math.isfinite(score):
            return "failed", f"gave {task} no score" + (f" named {wanted}" if wanted else "")
        say(f"{task} scored {score} in {metric}")
        if score < step["minScore"] - 1e-9:
            return "below-minimum", f"{task} scored {score} in {metric}, and eval.min-score is {step['minScore']}"
    return "passed", ""


def _read_scores() -> dict[str, Json]:
    """By task, and then by a name such as `exact_match,strict-match`."""
    scores = {}
    for path in result_files():
        results = object_in(path.read_text(errors="replace")).get("results")
        for task, figures in results.items() if isinstance(results, dict) else ():
            if own := {name: score for name, score in figures.items() if "," in name and "_stderr," not in name}:
                scores[task] = own
    return scores
