"""Labels for runs that are shown together: no two read the same, and each says what sets it apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tcncf.core.settings import spelled
from tcncf.workspace.record import Record

# These tend to move with other settings, so they are named only when nothing else differs.
LAST_RESORTS = ("rate", "decay", "epochs", "patience", "threads")
ID_ENDING = 4


def labels_of(records: Mapping[str, Record]) -> dict[str, str]:
    """From each run's id to its label."""
    has_several_data = len({record.data_key for record in records.values()}) > 1
    labels = {}
    for run_id, record in records.items():
        labels[run_id] = f"{record.name}, on {record.data_name}" if has_several_data else record.name
    names = dict.fromkeys(name for record in records.values() for name in record.settings)
    for name in sorted(names, key=lambda name: name in LAST_RESORTS):
        for alike in _sharing_a_label(labels):
            values = {run_id: records[run_id].settings.get(name) for run_id in alike}
            if len(set(values.values())) > 1:
                for run_id, value in values.items():
                    if value is not None:
                        labels[run_id] += f", {name.replace('_', ' ')} {spelled(value)}"
    uses = Counter(labels.values())
    return {
        run_id: label if uses[label] == 1 else f"{label} ({run_id[-ID_ENDING:]})" for run_id, label in labels.items()
    }


def _sharing_a_label(labels: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for run_id, label in labels.items():
        groups[label].append(run_id)
    return [group for group in groups.values() if len(group) > 1]
