// <balance-graph>: draws the graph that components.py describes. Graphviz has placed a small one
// already. A focus, or a large graph, is placed here, in columns.

const LINE = 9.7; // all lengths are in points
const COLUMN_GAP = 26;
const MOST_IN_LANES = 400; // links
const ROW_GAP = 7;
const LEGIBLE = 1.1; // pixels for each point
const TALLEST = 330; // a taller column hangs down, so that its first nodes stay beside the focus

// Text only ever enters the page as text nodes.
function made(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  made(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  made(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// The steps from the start of each node's route, which may run in a circle.
function depthsOf(nodes) {
  const depths = new Map();
  const visit = (id) => {
    if (!depths.has(id)) {
      depths.set(id, -1);
      depths.set(id, 1 + Math.max(-1, ...nodes[id].via.map(visit)));
    }
    return depths.get(id);
  };
  return nodes.map((_, id) => visit(id));
}

function routeTo(nodes, focus) {
  const route = new Set([focus]);
  for (const id of route) nodes[id].via.forEach((earlier) => route.add(earlier));
  return route;
}

// The column of each node around a focus: its route and what else leads to it, then what follows.
function focusColumns({ nodes, links, depths }, focus, route) {
  const columns = new Map([[focus, 0]]);
  for (const id of route) {
    for (const earlier of nodes[id].via) if (!columns.has(earlier)) columns.set(earlier, columns.get(id) - 1);
  }
  for (const id of [...route].sort((a, b) => depths[b] - depths[a])) {
    for (const earlier of nodes[id].via.filter((each) => each !== focus && depths[each] < depths[id])) {
      columns.set(earlier, Math.min(columns.get(earlier), columns.get(id) - 1));
    }
  }
  for (const { tail, head } of links) {
    if (head === focus && !columns.has(tail)) columns.set(tail, -1);
    if (tail === focus && !columns.has(head)) columns.set(head, 1);
  }
  return columns;
}

// Centres by node, and a curve for each link. Going outwards from column 0, each node stands near
// those that it is joined to. With `lanes`, a long link gets a place in each column that it crosses.
function placed(nodes, links, columns, lanes) {
  const stop = (column, size, last = false) => ({ column, size, last, joined: [] });
  const boxes = new Map([...columns].map(([id, column]) => [id, stop(column, nodes[id].size, nodes[id].classes.includes("blocked"))]));
  const paths = links.map(({ tail, head }) => {
    const [from, to] = [boxes.get(tail), boxes.get(head)];
    const crossed = lanes ? Math.max(0, to.column - from.column - 1) : 0;
    return [from, ...Array.from({ length: crossed }, (_, step) => stop(from.column + step + 1, [0, -3])), to];
  });
  for (const path of paths) path.slice(1).forEach((each, at) => (each.joined.push(path[at]), path[at].joined.push(each)));
  const byColumn = Map.groupBy(new Set([...boxes.values(), ...paths.flat()]), (each) => each.column);
  const edges = [0, 0];
  for (const [column, stops] of [...byColumn].sort(([a], [b]) => Math.abs(a) - Math.abs(b))) {
    for (const each of stops) each.rank = each.last ? 1e9 : mean(each.joined.flatMap((other) => other.y ?? [])) || 0;
    const width = Math.max(...stops.map((each) => each.size[0]));
    const gap = COLUMN_GAP + Math.min(stops.length, 60);
    const x = column < 0 ? edges[0] - gap - width / 2 : column > 0 ? edges[1] + gap + width / 2 : 0;
    edges[0] = Math.min(edges[0], x - width / 2);
    edges[1] = Math.max(edges[1], x + width / 2);
    let y = -Math.min(TALLEST, stops.reduce((sum, each) => sum + each.size[1] + ROW_GAP, 0)) / 2;
    for (const each of stops.sort((a, b) => a.rank - b.rank)) {
      Object.assign(each, { x, y: y + (each.size[1] + ROW_GAP) / 2, half: (each.size[0] || width) / 2 });
      y += each.size[1] + ROW_GAP;
    }
  }
  return [new Map([...boxes].map(([id, { x, y }]) => [id, [x, y]])), paths.map(curveAlong)];
}

// As Graphviz gives it: the points of a cubic spline, then the tip of the arrow.
function curveAlong(path) {
  const way = path.at(-1).x > path[0].x ? 1 : -1;
  const lower = way < 0 ? 5 : 0; // keeps an arrow back apart from the one out
  const knots = path.flatMap(({ x, y, half }) => [[x - way * half, y + lower], [x + way * half, y + lower]]).slice(1, -1);
  const tip = knots.pop();
  knots.push([tip[0] - 5 * way, tip[1]]);
  const bends = knots.slice(1).flatMap(([x, y], at) => [[(knots[at][0] + x) / 2, knots[at][1]], [(knots[at][0] + x) / 2, y], [x, y]]);
  return [knots[0], ...bends, tip];
}

function linkShape(link, curve, dashes) {
  const [[x, y], [tipX, tipY]] = curve.slice(-2);
  const [across, down] = [0.42 * (tipY - y), 0.42 * (x - tipX)];
  const line = svg("path", {
    d: `M${curve[0]}C${curve.slice(1, -1).join(" ")}`,
    "stroke-width": link.width || (link.troubled ? 1.5 : 0.8),
    "stroke-dasharray": dashes[link.role].join(" "),
  });
  const head = svg("polygon", { points: [tipX, tipY, x + across, y + down, x - across, y - down] });
  const classes = `bal-link${link.troubled ? " troubled" : ""}${link.width ? " ribbon" : ""}`;
  return svg("g", { class: classes }, line, head);
}

function nodeShape(node, id, [x, y]) {
  const [width, height] = node.size;
  const lines = [
    ...node.lines.map((text) => [text, ""]),
    ...node.details.map((text) => [text, "small"]),
    ...(node.note ? [[node.note, "small note"]] : []),
  ];
  const rx = node.classes.includes("thing") ? 7.5 : 1;
  return svg(
    "g",
    { class: `bal-node ${node.classes}`, transform: `translate(${x} ${y})`, "data-node": id, tabindex: 0, role: "button", "aria-label": node.text },
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx }),
    ...lines.map(([text, kind], row) => svg("text", { class: kind, y: (row - (lines.length - 1) / 2) * LINE + 2.8 }, text)),
  );
}

class BalanceGraph extends HTMLElement {
  connectedCallback() {
    if (this.graph) return;
    this.graph = JSON.parse(this.querySelector("script").textContent);
    this.graph.depths = depthsOf(this.graph.nodes);
    this.scene = svg("g");
    this.canvas = svg("svg", { class: "bal-canvas-graph" }, this.scene);
    this.tip = html("div", { class: "bal-tip", hidden: "" });
    this.told = html("div", { class: "bal-told", role: "status" });
    this.append(html("div", { class: "bal-live" }, this.toolbar(), this.canvas, this.legend(), this.told, this.tip));
    this.classList.add("bal-started");
    this.listen();
    this.show(this.graph.focus);
    new ResizeObserver(() => this.moved || this.fit(LEGIBLE)).observe(this.canvas);
  }

  // Takes over the reader's focus, pan and zoom from the graph that this one replaces.
  succeed(earlier) {
    if (!earlier.graph) return;
    const was = earlier.graph.nodes[earlier.focused];
    const isSame = ({ text, classes }) => text === was.text && classes.split(" ")[0] === was.classes.split(" ")[0];
    const focus = was ? this.graph.nodes.findIndex(isSame) : null;
    if (focus === -1) return;
    if (focus !== this.focused) this.show(focus);
    if (earlier.moved) {
      this.view = earlier.view;
      this.pan(0, 0);
    }
  }

  toolbar() {
    const { nodes } = this.graph;
    const button = (text, label, onclick) => Object.assign(html("button", { type: "button", title: label }, text), { onclick });
    const list = html("datalist", { id: `bal-${Math.random().toString(36).slice(2)}` });
    const search = html("input", { type: "search", placeholder: "Find", "aria-label": "Find a node", list: list.id });
    search.onfocus = () => list.replaceChildren(...[...new Set(nodes.map((node) => node.text))].map((value) => html("option", { value })));
    search.onchange = () => {
      const typed = search.value.trim();
      const tests = [(text) => text === typed, (text) => text.toLowerCase().includes(typed.toLowerCase())];
      const found = tests.flatMap((test) => ["thing", ""].map((kind) => nodes.findIndex((node) => node.classes.includes(kind) && test(node.text))));
      if (typed && found.some((id) => id >= 0)) this.show(found.find((id) => id >= 0));
      else if (typed) this.told.replaceChildren(`Nothing is called ${typed}.`);
    };
    return html(
      "div",
      { class: "bal-tools" },
      search,
      list,
      button("Whole graph", "Leave the focus", () => this.show(null)),
      button("Fit", "See all of it", () => this.fit(0)),
      button("+", "Zoom in", () => this.zoom(1.4)),
      button("−", "Zoom out", () => this.zoom(1 / 1.4)),
    );
  }

  legend() {
    const { nodes, links, kinds, dashes } = this.graph;
    const key = (text, shape) => html("span", {}, svg("svg", { viewBox: "0 0 24 10" }, shape), text);
    const boxes = Object.entries({ ...kinds, troubled: "goes short", blocked: "blocked" })
      .filter(([kind]) => nodes.some((node) => node.classes.includes(kind)))
      .map(([kind, name]) => key(name, svg("g", { class: `bal-node ${kind}` }, svg("rect", { x: 1, y: 1, width: 22, height: 8, rx: kind === "thing" ? 4 : 0 }))));
    const lines = [...new Set(links.map((link) => link.role))]
      .map((role) => key(role, svg("g", { class: "bal-link" }, svg("path", { d: "M0 5H24", "stroke-dasharray": dashes[role].join(" ") }))));
    return html("div", { class: "bal-keys" }, ...boxes, ...(lines.length > 1 ? lines : []));
  }

  // Draws the route and the neighbours of one node, or with null the whole graph.
  show(focus) {
    const { nodes, links, depths, dashes } = this.graph;
    const ready = focus === null && nodes.some((node) => node.at);
    const route = focus === null ? null : routeTo(nodes, focus);
    const columns = route ? focusColumns(this.graph, focus, route) : new Map(depths.entries());
    const wanted = ({ tail, head, minor, curve }) => {
      if (focus === null) return ready ? curve : !minor;
      if (tail === focus || head === focus) return true;
      return route.has(head) && !minor && nodes[head].via.includes(tail);
    };
    const drawn = links.filter(wanted);
    const [centres, curves] = ready
      ? [new Map(nodes.flatMap((node, id) => (node.at ? [[id, node.at]] : []))), drawn.map((link) => link.curve)]
      : placed(nodes, drawn, columns, drawn.length <= MOST_IN_LANES);
    this.arrows = drawn.map((link, at) => [link, linkShape(link, curves[at], dashes)]);
    this.scene.replaceChildren(...this.arrows.map(([, shape]) => shape), ...[...centres].map(([id, centre]) => nodeShape(nodes[id], id, centre)));
    this.scene.querySelector(`[data-node="${focus}"]`)?.classList.add("focus");
    const hint = "Click a node for its route. Drag to move; pinch, or hold Ctrl and scroll, to zoom.";
    this.told.replaceChildren(...(focus === null ? [] : this.numbers(focus).slice(0, 1 + nodes[focus].facts.length)), html("i", {}, hint));
    this.focused = focus;
    this.tip.hidden = true;
    this.dispatchEvent(new CustomEvent("balance-focus", { bubbles: true, detail: nodes[focus]?.text ?? null }));
    this.fit(LEGIBLE);
  }

  numbers(id) {
    const { nodes, links } = this.graph;
    const amounts = links.filter((link) => link.amount && (link.tail === id || link.head === id));
    const told = amounts.slice(0, 12).map(({ tail, head, role, amount }) =>
      `${head === id ? `← ${nodes[tail].text}` : `→ ${nodes[head].text}`}: ${role === "flow" ? "" : `${role} `}${amount}`);
    if (amounts.length > told.length) told.push(`Click to see all ${amounts.length} links.`);
    return [html("b", {}, nodes[id].text), ...[...nodes[id].facts, ...told].map((text) => html("span", {}, text))];
  }

  // Shows as much as can be read at `least` pixels a point, with the focus in view.
  fit(least) {
    const box = this.scene.getBBox();
    const width = this.canvas.clientWidth;
    if (!width || !box.width) return;
    const [wide, tall] = [box.width + 16, box.height + 16];
    const needed = tall * Math.max(LEGIBLE, Math.min(1.5, width / wide));
    this.canvas.style.height = `${Math.max(170, Math.min(0.68 * innerHeight, needed))}px`;
    const height = this.canvas.clientHeight; // A style sheet may allow less.
    const whole = Math.min(1.5, width / wide, height / tall);
    const scale = whole > 0.8 * least ? whole : least;
    const offset = (room, start, size, wanted) =>
      size * scale <= room ? (room - size * scale) / 2 - start * scale
        : Math.min(-start * scale, Math.max(room - (start + size) * scale, this.focused === null ? Infinity : wanted));
    const level = Math.min(height - 30, Math.max(height / 2, (8 - box.y) * scale)); // What comes first is at the top.
    this.view = { scale, x: offset(width, box.x - 8, wide, 0.6 * width), y: offset(height, box.y - 8, tall, level) };
    this.pan(0, 0);
    this.moved = !least;
  }

  pan(right, down) {
    const { view } = this;
    this.moved = true;
    view.x += right;
    view.y += down;
    this.scene.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  }

  zoom(factor, event) {
    const { view } = this;
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const [x, y] = event ? [event.clientX - left, event.clientY - top] : [width / 2, height / 2];
    const change = Math.min(6, Math.max(0.01, view.scale * factor)) / view.scale;
    view.scale *= change;
    this.pan((x - view.x) * (1 - change), (y - view.y) * (1 - change));
  }

  hover(id, event) {
    if (id !== this.hovered) {
      for (const [link, shape] of this.arrows) shape.classList.toggle("lit", link.tail === id || link.head === id);
      if (id !== null) this.tip.replaceChildren(...this.numbers(id));
    }
    this.hovered = id;
    this.tip.hidden = id === null;
    const { left, top, width } = this.getBoundingClientRect();
    this.tip.style.left = `${Math.max(0, Math.min(event.clientX - left + 14, width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${event.clientY - top + 16}px`;
  }

  listen() {
    const { canvas } = this;
    const pointers = new Map();
    const nodeAt = (event) => {
      const id = event.target.closest("[data-node]")?.dataset.node;
      return id === undefined ? null : Number(id);
    };
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    let dragged = 0;
    canvas.onpointerdown = (event) => (pointers.set(event.pointerId, event), (dragged = 0));
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointerleave = (event) => (pointers.delete(event.pointerId), this.hover(null, event));
    canvas.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return this.hover(nodeAt(event), event);
      const other = [...pointers.values()].find((each) => each !== last);
      if (other) this.zoom(apart(event, other) / (apart(last, other) || 1), other);
      else this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      dragged += apart(event, last);
      pointers.set(event.pointerId, event);
    };
    canvas.onclick = (event) => dragged < 6 && nodeAt(event) !== null && this.show(nodeAt(event));
    canvas.onkeydown = (event) => event.key === "Enter" && nodeAt(event) !== null && this.show(nodeAt(event));
    // A plain wheel still scrolls the page.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150), event);
    };
  }
}

if (!customElements.get("balance-graph")) customElements.define("balance-graph", BalanceGraph);
