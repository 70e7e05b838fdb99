"""The live curves, as ECharts options: unlike a Plotly chart, one is not rebuilt when a point is added."""

from typing import Any

from tcncf.charts.style import GREY, PALETTE, model_look
from tcncf.workspace.store import Record

TITLES = {
    "loss": "Training loss",
    "validation_loss": "Validation loss",
    "hr": "Validation HR@10",
    "ndcg": "Validation NDCG@10",
}


def colours_of(record: Record, others: list[Record]) -> list[str]:
    """Each run's own model colour where that is still free."""
    colours = [model_look(record.settings.model)[0]]
    for other in others:
        choices = (model_look(other.settings.model)[0], *PALETTE)
        colours.append(next((colour for colour in choices if colour not in colours), GREY))
    return colours


def curve(kind: str, record: Record, others: list[Record]) -> dict[str, Any]:
    def line(run: Record, field: str, name: str, colour: str, width: float, dash: str = "solid") -> dict[str, Any]:
        points = [
            [epoch.number, round(value, 4)] for epoch in run.history if (value := getattr(epoch, field)) is not None
        ]
        style = {"color": colour, "lineStyle": {"width": width, "type": dash}, "symbolSize": 5, "symbol": "circle"}
        return {
            "type": "line",
            "name": name,
            "data": points,
            "showSymbol": len(points) < 40 and dash == "solid",
        } | style

    field, (colour, *shades) = "validation_loss" if kind == "loss" else kind, colours_of(record, others)
    last = max(
        2,
        len(record.history) if record.outcome else record.settings.get("epochs", 1),
        *(len(o.history) for o in others),
    )
    series = [line(record, field, "validation", colour, 2.5)]
    if kind == "loss":
        series.append(line(record, "loss", "training", colour, 2, "dashed"))
    elif record.popularity:
        level = round(record.popularity[kind == "ndcg"], 4)
        label = {"show": True, "formatter": "popularity", "offset": [-66, -10], "color": GREY}
        reference = {"data": [[1, level], [last, level]], "showSymbol": False, "endLabel": label}
        series.append(line(record, kind, "popularity", GREY, 1.5, "dashed") | reference)
    for number, (other, shade) in enumerate(zip(others, shades, strict=True), 1):
        series.append(line(other, field, f"earlier run {number}", shade, 1.5))
    return {
        "animation": False,
        "grid": {"left": 4, "right": 12, "top": 12, "bottom": 24, "containLabel": True},
        "tooltip": {"trigger": "axis", "confine": True},
        "xAxis": {"type": "value", "min": 1, "max": last, "minInterval": 1, "splitLine": {"show": False}}
        | {"name": "epoch", "nameLocation": "middle", "nameGap": 24, "splitNumber": 4},
        "yAxis": {"type": "value", "scale": True, "splitNumber": 4},
        "series": series,
    }
