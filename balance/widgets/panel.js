// The browser's side of a panel; browser.py is the kernel's.

const DOUBLE_CLICK_MS = 500;
const RESIZE_MS = 150;
const COMPONENTS = "balance-table, balance-graph";

const urlOf = (content, type) => URL.createObjectURL(new Blob([content], { type }));

// After a first click, what lies under the mouse is often something else: the next change in a
// list, or the slider that a menu covered.
function ignoreSecondClicks(panel, signal) {
  let first = null;
  const options = { capture: true, signal };
  const ignore = (event) => (event.stopPropagation(), event.preventDefault());
  panel.addEventListener("click", (event) => {
    if (!event.target.closest(".jupyter-button, [data-action], [data-report], .bal-node")) return;
    if (event.detail > 1) ignore(event);
    else first = event;
  }, options);
  panel.addEventListener("pointerdown", (event) => {
    const isSoon = first && event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
    const isNear = isSoon && Math.hypot(event.x - first.x, event.y - first.y) < 5;
    if (isNear && event.target.closest(".bal-slider")) ignore(event);
  }, options);
}

function passClicks(panel, model, signal) {
  panel.addEventListener("click", (event) => {
    const { action, value } = event.target.closest("[data-action]")?.dataset ?? {};
    if (action) model.send({ action, value: JSON.parse(value) });
    // The file may be on another machine, or outside the folder that Jupyter serves.
    if (event.target.closest("[data-report]")) {
      event.preventDefault();
      window.open(urlOf(model.get("report"), "text/html"), "_blank", "noopener");
    }
  }, { signal });
}

function tellWidth(canvas, model) {
  let timer;
  const observer = new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (canvas.clientWidth) model.set("width", canvas.clientWidth);
      model.save_changes();
    }, RESIZE_MS);
  });
  observer.observe(canvas);
  return observer;
}

// A slider replaces a table or a graph. The reader's search, order, focus and zoom stay.
function keepPlaces(canvas) {
  const latest = new Map();
  const follow = () => canvas.querySelectorAll(COMPONENTS).forEach((element, position) => {
    const place = `${element.closest("[data-place]")?.dataset.place} ${position}`;
    const earlier = latest.get(place);
    if (earlier && earlier !== element) element.succeed?.(earlier);
    latest.set(place, element);
  });
  const observer = new MutationObserver(follow);
  observer.observe(canvas, { childList: true, subtree: true });
  follow();
  return observer;
}

function start(panel, model, signal) {
  const canvas = panel.querySelector(".bal-canvas");
  ignoreSecondClicks(panel, signal);
  passClicks(panel, model, signal);
  const observers = [tellWidth(canvas, model), keepPlaces(canvas)];
  signal.addEventListener("abort", () => observers.forEach((each) => each.disconnect()));
  const hasScript = () => customElements.get("balance-table");
  model.on("msg:custom", (script) => {
    if (!hasScript()) window.balanceScript ??= import(urlOf(script, "text/javascript"));
  });
  if (!hasScript()) model.send({ action: "script" });
}

export default {
  render({ model, el }) {
    const life = new AbortController();
    // A widget is rendered before it is put into the panel, and its siblings come in any order.
    const whenWhole = () => {
      const panel = el.closest(".bal-panel");
      if (life.signal.aborted) return;
      if (panel?.querySelector(".bal-canvas")) start(panel, model, life.signal);
      else setTimeout(whenWhole, 50);
    };
    whenWhole();
    return () => life.abort();
  },
};
