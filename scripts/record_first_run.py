"""Record the run that the Train page opens on: ``python -m scripts.record_first_run``."""

import json
from dataclasses import asdict

from app.views.train.material import built_in
from app.views.train.preview import RECORDED
from ptm_core.messages import LANGUAGES
from ptm_core.recipes import configure
from ptm_core.saving import save_file
from ptm_core.training import advance, start


def main() -> None:
    recorded = {}
    for language in LANGUAGES:
        text = built_in(f"stories-{language}")
        run = advance(start(configure("bert"), text.source, text.blanked))
        recorded[language] = {"watch": run.watch, "history": asdict(run.history)}
    compact = json.dumps(recorded, ensure_ascii=False, separators=(",", ":"))
    save_file(RECORDED, compact + "\n")


if __name__ == "__main__":
    main()
