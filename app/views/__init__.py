"""One package a page, each with a mapping `VIEWS`. The rules for a view:

- Read every choice through `at`, never `st.query_params`: Share keeps exactly the parameters that
  the view read, and a browser on a slow network repeats an old address. Every change made within
  one round trip holds, except one to a control that an earlier change has replaced.
- Tie widgets to parameters with `app.controls`. Give any other widget the key `at.key(name)`, as
  `app.page.embed` may show a view twice.
- Call `at.ignore(name)` for a value that you cannot use, before drawing its control.
- Show users' text only through `app.draw` and figures: `st.write`, alerts and widget labels read
  Markdown. Charts are in `app.charts`, and the words of `t(key)` in `app/locales` and
  `ptm_core/locales`.
- Decorate a panel that redraws itself with `fragments.polling`, never `st.fragment(run_every=)`:
  its poll can overtake a press. Open a dialog with `draw.dialog`.
- Give a callback a job's id, not the job: Streamlit keeps the last callback of every key for as
  long as the session lasts, and would keep a deleted run's weights with it.
- Raise `LabError` for bad input. Its message replaces the rest of the view.
- Draw diagrams in the colours of `ptm_core.figures.palette`, which have dark twins.
- Import torch, transformers and pandas inside the view that needs them.
"""
