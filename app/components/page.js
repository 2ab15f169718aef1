// The frame's entry point. Besides showing it, this does what Streamlit leaves undone: the page's
// language, the visitor's cookie, a live text area, and numbers typed with a Chinese input method.
const PAUSE_MS = 500;

// Presses Ctrl+Enter and lets go: while a key seems held, Streamlit ignores its buttons' shortcuts.
function apply(box) {
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
  box.dispatchEvent(new KeyboardEvent("keyup", { key: "Enter", bubbles: true }));
}

function halfWidth(event) {
  if (event.target.type !== "number" || !event.cancelable || !event.data) return;
  const plain = event.data.normalize("NFKC").replaceAll("。", ".");
  if (plain === event.data) return;
  event.preventDefault();
  document.execCommand("insertText", false, plain);
}

// The search's box comes with the server's answer, after its dialog has opened.
function focusSearch(event) {
  if (event.animationName === "ptm-search-arrives") event.target.focus();
}

export default function (component) {
  const { data } = component;
  document.documentElement.lang = data.language === "zh" ? "zh-Hans" : "en";
  let cookieless = true;
  try {
    const missing = () => !document.cookie.includes(data.cookie.split(";")[0]);
    if (missing()) document.cookie = data.cookie + (location.protocol === "https:" ? "; secure" : "");
    cookieless = missing();
    if (!cookieless) window.ptmRenewal ??= fetch(data.renewal).catch(() => {});
  } catch {
    // A sandboxed frame has no cookies: its runs last as long as its session.
  }
  document.documentElement.classList.toggle("ptm-foreign-frame", cookieless && window !== window.top);
  let timer;
  const typed = (event) => {
    const box = event.target;
    if (!box.matches?.('[class*="st-key-ptm-text"] textarea')) return;
    clearTimeout(timer);
    if (event.isComposing) return; // half-typed pinyin is not text yet
    timer = setTimeout(() => apply(box), PAUSE_MS);
  };
  window.ptmTyping?.abort();
  const { signal } = (window.ptmTyping = new AbortController());
  document.addEventListener("beforeinput", halfWidth, { signal });
  document.addEventListener("animationstart", focusSearch, { signal });
  document.addEventListener("input", typed, { signal });
  document.addEventListener("compositionend", typed, { signal });
  if (data.tabs) showFrame(component, signal);
}
