"""The papers' experiments: predict, see the recorded result, and run it again."""

from app.page import View
from app.views.experiments.detail import experiment
from app.views.experiments.overview import overview

VIEWS = {
    "experiment": View("experimentviews.views.experiment", experiment),
    "verdicts": View("experimentviews.views.verdicts", overview),
}
