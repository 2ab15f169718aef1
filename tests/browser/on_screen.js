// What Chromium shows, for fresh.py: controls, figures and charts by key, words, and plain faults.
() => {
  const seen = { controls: {}, figures: {}, charts: {}, words: [], faults: [] };
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const marked = (items, is) => items.flatMap((item, index) => (is(item) ? [index] : []));
  const values = {
    stSlider: (e) => parseFloat(e.querySelector('[data-testid="stSliderThumbValue"]').textContent),
    stNumberInput: (e) => JSON.parse(JSON.stringify(e.querySelector("input").valueAsNumber)), // or null
    stCheckbox: (e) => e.querySelector("input").checked,
    stTextInput: (e) => e.querySelector("input").value,
    stTextArea: (e) => e.querySelector("textarea").value,
    stSelectbox: (e) => e.querySelector('[role="combobox"]').value,
    stMultiSelect: (e) => all(e, ".react-aria-ComboBox [data-tag]").map((tag) => tag.ariaLabel),
    stRadio: (e) => marked(all(e, "input"), (input) => input.checked),
    stButtonGroup: (e) => marked(all(e, "button[data-variant]"), (button) => button.dataset.selected),
  };

  const readFigure = (key, root) => {
    const { chosen, blocks } = JSON.parse((seen.figures[key] = root.memory.signature));
    const due = (blocks ?? []).flat().flatMap((row) => row.chips).filter((chip) => chosen?.includes(chip.pick));
    const pressed = all(root, ".picked").length;
    if (pressed !== due.length) seen.faults.push(`${key}: ${pressed} tokens are pressed, and ${due.length} chosen`);
  };
  const readChart = (key, plot) => {
    seen.charts[key] = JSON.stringify(plot.data);
    for (const axis of "xy") {
      if (plot.layout[`${axis}axis`]?.ticktext) continue; // tokens may repeat
      const ticks = all(plot, `.${axis}tick text`).map((tick) => tick.textContent).filter(Boolean);
      if (new Set(ticks).size < ticks.length || ticks.some((tick) => /^[−-].*%$/.test(tick)))
        seen.faults.push(`${key}: an axis reads ${ticks.join(" ")}`);
    }
  };
  const readWords = (element) => {
    const copy = element.cloneNode(true);
    for (const aside of all(copy, "style, .remark")) aside.remove(); // a remark is on the last change
    seen.words.push(copy.textContent);
    for (const { textContent: note } of all(element, ".ptm-note"))
      if (/[(（][^()（）]*[(（]/.test(note)) seen.faults.push(`nested brackets: ${note}`);
  };

  for (const element of all(document, '[data-testid="stElementContainer"]')) {
    if (element.closest("details:not([open])")) continue;
    const key = /st-key-(\S+)/.exec(element.className)?.[1];
    const kind = Object.keys(values).find((id) => element.querySelector(`[data-testid="${id}"]`));
    const root = element.querySelector('[data-testid="stBidiComponentIsolated"]')?.shadowRoot;
    const plot = element.querySelector(".js-plotly-plot");
    if (kind && key) seen.controls[key] = values[kind](element);
    else if (root?.memory?.signature) readFigure(key, root);
    else if (plot?.data) readChart(key, plot);
    else if (element.querySelector('[data-testid="stHtml"]')) readWords(element);
  }
  const opener = document.querySelector('[data-testid="stPopoverButton"][aria-expanded="true"]');
  seen.open = opener && /st-key-(\S+)/.exec(opener.closest('[class*="st-key-"]').className)[1];
  seen.lit = all(document, '.ptm-frame :is([aria-current], [aria-pressed="true"])').map((each) => each.dataset.control);
  seen.folds = all(document, "details[open] > summary p").map((label) => label.textContent);
  return seen;
}
