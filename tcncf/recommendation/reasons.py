"""Which items of a history are worth naming as the reason for a listed item."""

import numpy as np

MAX_REASONS = 3
# A reason stands out from the rest of the history: it has this share of all the effects, or this many times their
# root mean square.
SHARE_OF_ALL = 0.15
TIMES_THE_USUAL = 2.0
# It is also comparable with the strongest reason,
SHARE_OF_STRONGEST = 0.6
# and large enough to matter, beside the drop from the top of the person's list to its hundredth place.
SHARE_OF_DROP = 0.04
DROP_PLACES = 100


def standing_out(effects: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """For each column of `effects`, the rows worth naming, strongest first. `scores` are those of unseen items."""
    if len(effects) == 0 or len(scores) == 0:
        return [np.array([], int) for _ in effects.T]
    matters = SHARE_OF_DROP * np.ptp(np.sort(scores)[-DROP_PLACES:])
    reasons = []
    for effect in effects.T:
        stands_out = min(SHARE_OF_ALL * np.abs(effect).sum(), TIMES_THE_USUAL * np.sqrt(np.mean(effect**2)))
        least = max(stands_out, SHARE_OF_STRONGEST * effect.max(), matters)
        strongest = np.argsort(-effect, kind="stable")[:MAX_REASONS]
        reasons.append(strongest[effect[strongest] > least])
    return reasons
