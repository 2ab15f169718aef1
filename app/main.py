"""What Streamlit runs: `ptm-lab`, or `streamlit run app/main.py`."""

import sys
from pathlib import Path

if (root := str(Path(__file__).absolute().parents[1])) not in sys.path:
    sys.path.insert(0, root)

if __name__ == "__main__":  # each run of a page
    from app import page

    page.navigate()
elif __name__ != "__mp_main__":  # once, by the server; a spawned worker imports this file too
    import streamlit as st
    from starlette.middleware import Middleware

    from app.components import scripts
    from app.rooms.routes import routes
    from app.server import lifespan
    from app.turns import TakingTurns

    app = st.App(
        __file__,
        routes=[*routes(), scripts.route()],
        middleware=[Middleware(TakingTurns)],
        lifespan=lifespan,
    )
