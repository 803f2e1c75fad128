"""Ensembles to audit and prune, and the exhaustive search that pruning is checked against."""

import numpy as np

Votes = tuple[np.ndarray, np.ndarray, np.ndarray]


def random_ensemble(rng: np.random.Generator, rows: int, members: int, classes: int) -> Votes:
    """(predictions, perturbed, truth). The more accurate members lean more on the sensitive attribute."""
    truth = rng.integers(classes, size=rows)
    skill = rng.random(members)
    wrong = rng.random((rows, members)) < (1 - 0.5 * skill) * rng.random((rows, 1)) * 1.6
    before = np.where(wrong, rng.integers(classes, size=(rows, members)), truth[:, None])
    moved = rng.random((rows, members)) < 0.1 * skill + 0.05 * rng.random(members)
    return before, np.where(moved, (before + 1) % classes, before), truth


def exhaustive_front(before: np.ndarray, after: np.ndarray, truth: np.ndarray) -> list[tuple[float, float]]:
    """The (error, risk) of the equal-weight votes that no other subset beats, by rising error."""
    members = before.shape[1]
    classes = np.unique(np.r_[before, after])
    tables = [np.stack([(table == y).T for y in classes], 1).astype(np.int8) for table in (before, after)]
    counts = [np.zeros_like(table[0]) for table in tables]
    scores = set()
    for step in range(1, 2**members):
        # A Gray code: each subset differs from the last by one member.
        member = (step & -step).bit_length() - 1
        sign = 1 if (step ^ step >> 1) >> member & 1 else -1
        for count, table in zip(counts, tables, strict=True):
            count += sign * table[member]
        vote, perturbed = (count.argmax(0) for count in counts)
        scores.add((float((classes[vote] != truth).mean()), float((vote != perturbed).mean())))
    front: list[tuple[float, float]] = []
    for error, risk in sorted(scores):
        if not front or risk < front[-1][1]:
            front.append((error, risk))
    return front
