// A page's title and tabs, and the tools in the top bar. app/frame.py makes the data and obeys the presses.
const LANGUAGES = { en: "EN", zh: "中文" };
const MOST_REPEATED = 8;
const CONNECTED = '.stApp[data-test-connection-state="CONNECTED"]';

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

const inNewTab = (click) => click.ctrlKey || click.metaKey || click.shiftKey;
const dialogIsOpen = () => Boolean(document.querySelector('[data-testid="stDialog"]'));

// What a link or the location names, in whichever language.
function place({ pathname, search }) {
  const parameters = new URLSearchParams(search);
  parameters.delete("lang");
  parameters.sort();
  return `${pathname}?${parameters}`;
}

function icon(parent, name) {
  Object.assign(add(parent, "span", "ptm-icon", name), { ariaHidden: "true", translate: false });
}

// `name` finds a control again once the frame has been redrawn.
function control(parent, tag, name, pressed) {
  const made = add(parent, tag);
  made.dataset.control = name;
  made.onclick = (event) => {
    if (tag === "a" && inNewTab(event)) return;
    event.preventDefault();
    pressed();
  };
  return made;
}

function viewLink(parent, data, name, press) {
  const link = control(parent, "a", `view/${name}`, () => press("view", name));
  link.href = `?${new URLSearchParams({ view: name, lang: data.language })}`;
  return link;
}

function tabs(heading, data, press) {
  const row = Object.assign(add(heading, "nav", "ptm-tabs"), { ariaLabel: data.tabsLabel });
  for (const [name, title] of [...data.tabs, ...data.further.filter(([name]) => name === data.view)]) {
    const tab = viewLink(row, data, name, press);
    add(tab, "span", "", title);
    if (name === data.view) tab.ariaCurrent = "page";
  }
}

function further(heading, data, press) {
  const [opener, menu] = [add(heading, "button", "ptm-further"), add(heading, "div", "ptm-menu")];
  opener.dataset.control = "further";
  add(opener, "span", "", data.furtherLabel);
  icon(opener, "expand_more");
  menu.popover = "auto";
  opener.popoverTargetElement = menu;
  menu.onbeforetoggle = () => {
    const { left, bottom } = opener.getBoundingClientRect();
    menu.style.cssText = `--left: ${left}px; --top: ${bottom + 4}px`;
  };
  for (const [name, title, about] of data.further) {
    const item = viewLink(menu, data, name, (...what) => (menu.hidePopover(), press(...what)));
    add(item, "strong", "", title);
    item.append(` ${about}`);
  }
}

function tools(heading, data, press) {
  const bar = add(heading, "div", "ptm-tools");
  const tool = (name, symbol, ...what) => {
    const button = control(bar, "button", name, () => press(...what));
    icon(button, symbol);
    add(button, "span", "ptm-words", data[name]);
  };
  tool("search", "search", "dialog", "search");
  const choices = Object.assign(add(bar, "div", "ptm-languages"), { role: "group", ariaLabel: "Language 语言" });
  for (const [code, name] of Object.entries(LANGUAGES)) {
    const button = control(choices, "button", `language/${code}`, () => press("language", code));
    button.ariaPressed = code === data.language;
    add(button, "span", "", name).lang = code;
  }
  tool("present", "co_present", "display", data.presenting ? "page" : "presenter");
  tool("share", "link", "dialog", "share");
}

// A press that the server has yet to hear shows at once, on its tab or its language.
function drawFrame(root) {
  const { memory } = root;
  const unheard = memory.presses.filter(([number, what]) => number > memory.data.heard && ["view", "language"].includes(what));
  const data = { ...memory.data, ...Object.fromEntries(unheard.map(([, ...wish]) => wish)), heard: null };
  if (memory.signature === JSON.stringify(data)) return; // an open menu stays open
  memory.signature = JSON.stringify(data);

  const focused = memory.heading.querySelector(":focus")?.dataset.control;
  memory.heading.replaceChildren();
  if (data.title) add(memory.heading, data.tag, "ptm-title", data.title);
  if (data.tabs.length) tabs(memory.heading, data, memory.press);
  if (data.further.length) further(memory.heading, data, memory.press);
  tools(memory.heading, data, memory.press);
  const [row, open] = [".ptm-tabs", "[aria-current]"].map((part) => memory.heading.querySelector(part));
  if (open) row.scrollLeft = open.offsetLeft + open.offsetWidth + 24 - row.clientWidth; // on a phone
  memory.heading.querySelector(`[data-control="${focused}"]`)?.focus({ preventScroll: true });
}

function showFrame({ data, parentElement: root, setStateValue }, signal) {
  if (!root.memory) add(root, "style", "", STYLE);
  const memory = (root.memory ??= { presses: [], heading: add(root, "div", "ptm-frame") });
  memory.data = data;
  memory.press = (...what) => {
    if (!document.querySelector(CONNECTED)) return; // a restarted server would not obey it
    const number = Math.max(memory.data.heard, memory.presses.at(-1)?.[0] ?? 0) + 1;
    memory.presses = [...memory.presses, [number, ...what]].slice(-MOST_REPEATED);
    setStateValue("presses", memory.presses);
    drawFrame(root);
  };
  drawFrame(root);

  // "/" opens the search, unless it is being typed.
  const seek = (event) => {
    if (event.key !== "/" || event.composedPath()[0].matches?.("input, textarea")) return;
    if (!root.isConnected || dialogIsOpen()) return;
    event.preventDefault();
    memory.press("dialog", "search");
  };
  // A new address closes the search. So must a result that leads to the one that is open.
  const found = (event) => {
    const link = event.target.closest?.(".st-key-ptm-search a");
    if (!link || inNewTab(event) || place(link) !== place(location)) return;
    event.preventDefault();
    event.stopPropagation();
    memory.press("dialog", "");
  };
  // Left and right must not change the step of the view behind a dialog.
  const shield = (event) => /^Arrow(Left|Right)$/.test(event.key) && dialogIsOpen() && event.stopPropagation();
  document.addEventListener("keydown", shield, { signal, capture: true });
  document.addEventListener("keydown", seek, { signal });
  document.addEventListener("click", found, { signal, capture: true });
}
