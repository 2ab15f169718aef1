"""The tables beside and under the chart."""

from contextlib import nullcontext

from app import draw
from app.address import Address
from app.language import has, say, t
from ptm_core.experiments import Experiment, Result
from ptm_core.experiments.design import arm_title


def paper(at: Address, experiment: Experiment) -> None:
    """The claim and the first table. Further ones fold away, to keep the chart in view."""
    draw.note(experiment.words("claim"))
    for index, table in enumerate(experiment.tables):
        title = t("experimentviews.paper_table", paper=table.paper, table=table.table)
        keys = [(f"experiments.columns.{name}", name) for name in table.columns]
        columns = [t(key) if has(key) else name for key, name in keys]
        rows = [
            {title: say(arm_title(name)), **dict(zip(columns, figures, strict=True))}
            for name, figures in table.rows.items()
        ]
        formats = dict.fromkeys(columns, f"{{:.{table.decimals}f}}")
        formats[t("experiments.columns.perplexity")] = "{:.2f}"
        with draw.fold(title) if index else nullcontext():
            draw.table(at, rows, f"paper-{index + 1}", formats=formats)


def findings(at: Address, result: Result) -> None:
    rows = [
        {
            t("experimentviews.expected"): say(finding.claim.words),
            t("experimentviews.verdict"): say(finding.title),
            t("experimentviews.figures"): say(finding.reason),
        }
        for finding in result.findings
    ]
    if len(rows) > 1:
        draw.table(at, rows, "findings")
    draw.caption(t("experiments.rule"))


def written(at: Address, record: Result | None, fresh: Result | None) -> None:
    """What each arm's model wrote: on the record's first seed, and on each one run just now."""
    shown = [("recorded", record, 0)] if record else []
    shown += [("fresh", fresh, index) for index in range(len(fresh.seeds))] if fresh else []
    rows = [
        {
            t("experimentviews.arm"): say(arm_title(arm)),
            t("shell.seed"): t(f"experimentviews.samples.{kind}", seed=result.seeds[index]),
            t("experimentviews.written"): texts["written"][index],
        }
        for kind, result, index in shown
        for arm, texts in result.texts.items()
    ]
    if rows:
        draw.table(at, rows, "written")


def settings(at: Address, result: Result) -> None:
    """What all the arms share, and then what each has of its own."""
    given = {
        arm: {"recipe": found["recipe"], **found["changes"]}
        for arm, found in result.settings.items()
    }
    first = next(iter(given.values()))
    common = {k: v for k, v in first.items() if all(own.get(k) == v for own in given.values())}
    listed = {t("experimentviews.every_arm"): common} | {
        say(arm_title(arm)): {key: value for key, value in own.items() if key not in common}
        for arm, own in given.items()
    }
    rows = [
        {
            t("experimentviews.arm"): arm,
            t("experimentviews.pretraining"): "  ".join(f"{k}={v}" for k, v in values.items()),
        }
        for arm, values in listed.items()
    ]
    with draw.fold(t("experimentviews.settings")):
        draw.caption(t("experiments.small"))
        draw.table(at, rows, "settings")
        draw.caption(t("experimentviews.hardware", hardware=result.hardware))
