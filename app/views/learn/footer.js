// A deck's footer: where we are, Back and Next by button, key or clicker, and the speaker's notes.
const MOVES = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const TYPED_IN = 'textarea, input:is([type="text"], [type="number"], [type="search"]):not([role="combobox"])';

// The room's dialog lies over a slide whose next step may show the answer.
const covered = () => Boolean(document.querySelector('[data-testid="stDialog"]'));

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(parent.ownerDocument.createElement(tag), { className, textContent: text }));
}

// Where `by` presses of Next lead. Past the last slide is no slide.
function moved({ slides }, { slide, step }, by) {
  if (step + by >= 1 && step + by <= slides[slide - 1].steps) return { slide, step: step + by };
  if (by > 0) return slide < slides.length ? { slide: slide + 1, step: 1 } : {};
  return slide > 1 ? { slide: slide - 1, step: slides[slide - 2].steps } : { slide, step };
}

// The server made the notes' HTML from a few kinds of Markdown, and escaped all else.
function writeNotes(into, data) {
  into.replaceChildren();
  add(into, "h2", "", `${data.slide}. ${data.slides[data.slide - 1].title}`);
  add(into, "div").innerHTML = data.notes;
  const following = data.slides[data.slide];
  if (following) add(into, "small", "", `${data.labels.next} → ${following.title}`);
}

function start(root) {
  const deck = { byTab: false, stop: new AbortController() };
  const footer = (deck.footer = add(root, "nav", "ptm-footer"));
  const go = (wish) => {
    deck.wish = { ...wish, time: Date.now() };
    deck.send("wish", deck.wish);
  };
  // Counted from the last wish while the server has yet to hear it.
  const move = (by) => go(moved(deck.data, deck.wish?.slide ? deck.wish : deck.data, by));
  const showNotes = (shown) => {
    deck.panel.hidden = !shown;
    deck.notes.setAttribute("aria-expanded", shown);
  };
  const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
  const pressed = (event) => {
    deck.byTab ||= event.key === "Tab";
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing || covered()) return;
    const focused = event.composedPath()[0];
    const typing = focused.matches?.(TYPED_IN);
    // A control that was only clicked keeps no keys. A clicker's always turn the slide.
    const theirs = typing || (deck.byTab && focused !== document.body && !footer.contains(focused));
    if (event.key in MOVES && (event.key.startsWith("Page") || !theirs)) {
      if (typing) focused.blur();
      move(MOVES[event.key]);
    } else if (focused.matches?.(`${TYPED_IN}, [role="combobox"]`)) return;
    else if (event.key === "n") showNotes(deck.panel.hidden);
    else if (event.key === "f" && document.fullscreenEnabled) fullScreen();
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const ownWindow = () => {
    const opened = (deck.window = open("", "ptm-notes", "popup,width=720,height=520"));
    if (!opened) return; // blocked, and the notes stay where they are
    opened.document.title = deck.data.labels.notes;
    opened.document.body.style.cssText = "font: 1.4rem/1.45 system-ui, sans-serif; margin: 1.5rem";
    opened.onkeydown = (event) => event.key in MOVES && !covered() && move(MOVES[event.key]);
    writeNotes(opened.document.body, deck.data);
    showNotes(false);
  };

  const button = (parent, className, onclick) => Object.assign(add(parent, "button", className), { onclick });
  deck.track = add(footer, "div", "ptm-track");
  deck.track.setAttribute("aria-hidden", true);
  deck.track.onclick = ({ target }) => target.dataset.slide && go({ slide: Number(target.dataset.slide), step: 1 });
  deck.exit = button(footer, "exit", () => go({}));
  deck.place = add(footer, "span", "ptm-place");
  deck.place.setAttribute("role", "status");
  deck.language = button(footer, "language", () => go({ language: deck.data.language === "zh" ? "en" : "zh" }));
  deck.screen = button(footer, "screen", fullScreen);
  deck.screen.hidden = !document.fullscreenEnabled;
  deck.notes = button(footer, "notes", () => showNotes(deck.panel.hidden));
  deck.back = button(footer, "back", () => move(-1));
  deck.next = button(footer, "next", () => move(1));
  deck.panel = add(footer, "aside", "ptm-notes");
  deck.words = add(deck.panel, "div");
  deck.detach = button(deck.panel, "", ownWindow);
  showNotes(false);

  const listening = { capture: true, signal: deck.stop.signal };
  addEventListener("keydown", pressed, listening);
  addEventListener("pointerdown", () => (deck.byTab = false), listening);
  deck.stop.signal.addEventListener("abort", keepFitted(footer));
  return deck;
}

export default function ({ data: bytes, parentElement: root, setStateValue }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  if (!root.deck || root.deck.stop.signal.aborted) {
    root.replaceChildren();
    root.deck = start(root);
  }
  const deck = Object.assign(root.deck, { data, send: setStateValue });
  if (deck.wish?.time === data.heard?.time) deck.wish = null;
  const { slides, slide, step, labels } = data;
  const { part, steps } = slides[slide - 1];

  deck.footer.setAttribute("aria-label", labels.controls);
  deck.footer.dataset.at = `${slide}.${step}`;
  deck.track.replaceChildren();
  slides.forEach((each, k) => {
    const mark = add(deck.track, "i", `${k < slide ? "seen" : ""} ${k && each.part !== slides[k - 1].part ? "first" : ""}`);
    mark.dataset.slide = k + 1;
    mark.title = `${k + 1}. ${each.title}`;
  });
  const dots = steps > 1 ? "●".repeat(step) + "○".repeat(steps - step) : "";
  deck.place.textContent = [`${slide} / ${slides.length}`, part, dots].filter(Boolean).join("\u2003");
  for (const name of ["exit", "screen", "notes"]) deck[name].textContent = labels[name];
  deck.language.textContent = data.language === "zh" ? "EN" : "中文";
  deck.back.textContent = `← ${labels.back}`;
  deck.back.disabled = slide === 1 && step === 1;
  deck.next.textContent = `${slide === slides.length && step === steps ? labels.finish : labels.next} →`;
  deck.detach.textContent = labels.window;
  writeNotes(deck.words, data);
  if (deck.window && !deck.window.closed) writeNotes(deck.window.document.body, data);
  return () => {
    deck.stop.abort();
    deck.window?.close();
  };
}
