// Draws each panel, and answers a mouse or a touch: a tooltip, a curve's lineage, and the zoom.
// All text goes in through textContent, so a label can never become markup.
const payload = JSON.parse(document.getElementById("payload").textContent);
const [aside, tip, dot] = ["lineage", "tip", "dot"].map((id) => document.getElementById(id));
// In pixels: how far a mouse and a finger reach, and how far a click may move before it is a drag.
const REACH = 14, TOUCH_REACH = 40, SLOP = 4;
// In milliseconds: a double click, a frame of a film, and the pause after which other panels follow a zoom.
const DOUBLE_CLICK = 300, FRAME = 120, FOLLOW = 80;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addFields(parent, fields) {
  const list = add(parent, "dl");
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) continue;
    add(list, "dt", name);
    add(list, "dd", typeof value === "string" ? value : JSON.stringify(value, null, 1));
  }
}

const short = (value) => (typeof value === "number" ? String(+value.toPrecision(7)) : value);
const brief = (fields) =>
  Object.fromEntries(Object.entries(fields ?? {}).map(([name, value]) => [name, short(value)]));

// Lineage

function addArtifact(parent, key, open) {
  const { id, summary, inputs, ...fields } = payload.nodes[key];
  const branch = add(parent, "details");
  branch.open = open;
  add(branch, "summary", summary ? `${id}: ${summary}` : id);
  const record = add(branch, "details");
  add(record, "summary", "settings, checksums and versions");
  addFields(record, fields);
  for (const input of inputs) addArtifact(branch, input, false);
}

function showLineage(index, { curve, seed, encoder, artifact, tip: own }) {
  const keys = artifact ? [artifact] : payload.curves[index][curve];
  const behind = new Set(keys);
  for (const key of behind) payload.nodes[key].inputs.forEach((input) => behind.add(input));
  const distinct = (describe) =>
    [...new Set([...behind].map((key) => describe(payload.nodes[key])))].join("; ");
  const tree = (dirty) => (dirty === null ? "" : dirty ? " (dirty tree)" : " (clean tree)");
  aside.replaceChildren();
  add(aside, "button", "Close").onclick = () => (aside.hidden = true);
  add(aside, "h2", curve);
  for (const warning of payload.warnings[curve]) add(aside, "p", `This curve ${warning}.`);
  addFields(aside, {
    ...brief(artifact ? { seed, encoder } : payload.charts[index].facts[curve]),
    ...brief(own),
    "rebuild with": payload.command,
    commit: distinct((node) => (node.commit ?? "unknown") + tree(node.dirty)),
    CPU: distinct((node) => node.cpu),
    versions: distinct((node) => Object.entries(node.versions).map((v) => v.join(" ")).join(", ")),
  });
  keys.forEach((key, n) => addArtifact(aside, key, n === 0));
  const config = add(aside, "details");
  add(config, "summary", "the config");
  addFields(config, payload.config);
  aside.hidden = false;
  hideTip();
}

addEventListener("keydown", (event) => event.key === "Escape" && (aside.hidden = true));

// What is under the pointer

function* marks(group) {
  for (const mark of group.items) {
    if (mark.marktype === "group") for (const inner of mark.items) yield* marks(inner);
    else if (mark.role === "mark") yield mark;
  }
}

// The distance to a segment, and its nearer end.
function toSegment({ x, y }, a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = Math.min(Math.max(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return [Math.hypot(x - a.x - along * dx, y - a.y - along * dy), along < 0.5 ? a : b];
}

// The cell, or the nearest point or corner of a line, among those that are not faded.
function pick(view, at, reach) {
  let least = reach, found = null;
  for (const { marktype, items } of marks(view.scenegraph().root.items[0])) {
    for (const [n, item] of items.entries()) {
      if (!item.datum?.curve || (item.opacity ?? 1) < 0.5 || item.defined === false) continue;
      if (marktype === "rect" && item.datum.value != null && item.bounds.contains(at.x, at.y)) return item;
      if (marktype !== "line" && marktype !== "symbol") continue;
      const next = marktype === "line" && items[n + 1]?.defined !== false && items[n + 1];
      const [distance, end] = toSegment(at, item, next || item);
      if (distance <= least) [least, found] = [distance, end];
    }
  }
  return found;
}

// The tooltip

function describe(datum, { figure, view, meta }) {
  const fields = { seed: datum.seed, encoder: datum.encoder };
  for (const [field, label] of Object.entries(meta.also ?? {})) fields[label] = datum[field];
  if (datum.first) {
    const { label, band } = figure.views[view.signal("view")];
    fields[meta.x] = datum.first < datum.last ? `${datum.first} to ${datum.last}` : datum.first;
    fields[band ? label : "value"] = datum.value;
    if (band && datum.low != null) fields[band] = `${short(datum.low)} to ${short(datum.high)}`;
  }
  return brief({ ...fields, ...datum.tip });
}

const toScreen = (panel) => panel.box.querySelector("svg > g").getScreenCTM();
const within = (value, low, high) => Math.max(Math.min(value, high), low);

function moveTo(element, x, y) {
  element.style.left = `${x}px`;
  element.style.top = `${y}px`;
}

// A finger cannot hover, so its tooltip stays, stands clear of the hand, and leads on to the lineage.
function showTip(event, panel, { datum, x, y, width, height }) {
  const isTouch = event.pointerType === "touch";
  tip.replaceChildren();
  add(tip, "strong", datum.condition ?? datum.curve);
  addFields(tip, describe(datum, panel));
  if (isTouch) add(tip, "button", "Where it came from").onclick = () => showLineage(panel.index, datum);
  tip.hidden = dot.hidden = false;
  moveTo(tip, 0, 0); // Here no edge of the window narrows it.
  const above = event.clientY - TOUCH_REACH - tip.offsetHeight;
  const top = isTouch && above >= 0 ? above : event.clientY + (isTouch ? TOUCH_REACH : REACH);
  moveTo(
    tip,
    within(event.clientX + REACH, 0, innerWidth - tip.offsetWidth - 20),
    within(top, 0, innerHeight - tip.offsetHeight),
  );
  const centre = new DOMPoint(x + (width ?? 0) / 2, y + (height ?? 0) / 2).matrixTransform(toScreen(panel));
  moveTo(dot, centre.x, centre.y);
}

function hideTip() {
  tip.hidden = dot.hidden = true;
}

addEventListener("scroll", hideTip);
addEventListener("pointerdown", (event) => tip.contains(event.target) || hideTip(), { capture: true });

// A figure holds the state of its controls, and each panel shows that state once it is drawn.

const axisOf = ({ meta }) => `${meta.x} to ${meta.end}`;

// Leaving rows out makes the axes fit the rest. A panel with none of the picked conditions only fades.
function rowsOf({ figure, data }) {
  const every = figure.datasets[data];
  const isPicked = (row) => figure.picked.includes(row.condition);
  const rows = every.some(isPicked) ? every.filter((row) => isPicked(row) || !row.condition) : every;
  return rows.map((row) => ({ ...row })); // Vega writes into its rows.
}

function update(panel) {
  const { figure, view } = panel;
  panel.isBehind = !view;
  if (panel.isBehind) return;
  const zoom = figure.zooms[axisOf(panel)] ?? null;
  const ticks = zoom && view.scale("x").copy().domain(zoom).ticks(5);
  for (const [name, value] of Object.entries({ ...figure.signals, zoom, ticks })) view.signal(name, value);
  if (panel.picked !== figure.picked) view.data(panel.data, rowsOf(panel));
  panel.picked = figure.picked;
  view.resize().runAsync(); // Wider labels would otherwise push an axis's title out of the picture.
}

// The zoom is along the horizontal axis, between a few bins and the whole run.

function zoomTo(panel, low, high) {
  const { figure, meta } = panel;
  const span = within(high - low, meta.narrowest, meta.end);
  const first = within((low + high - span) / 2, 0, meta.end - span);
  figure.zooms[axisOf(panel)] = span < meta.end ? [first, first + span] : null;
  figure.element.querySelector(".whole").disabled = !Object.values(figure.zooms).some(Boolean);
  hideTip();
  update(panel);
  clearTimeout(panel.following);
  const sharing = figure.panels.filter((other) => other !== panel && axisOf(other) === axisOf(panel));
  panel.following = setTimeout(() => sharing.forEach(update), FOLLOW);
}

// The zoom that keeps under each of one or two pointers what was under it when the gesture began.
// The plot then had this scale, and began at `left` in the window.
function zoomAlong(panel, scale, left, [a, b]) {
  const stretch = b ? Math.abs(b.from - a.from) / Math.max(Math.abs(b.x - a.x), 1) : 1;
  zoomTo(panel, ...scale.range().map((x) => scale.invert(a.from - left + (x + left - a.x) * stretch)));
}

function answerPointer(panel) {
  const { box, view, meta, figure } = panel;
  const place = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen(panel).inverse());
  const under = (event) => {
    const at = place(event);
    const reach = event.pointerType === "touch" ? TOUCH_REACH : REACH;
    return at.x >= -SLOP && at.x <= view.width() + SLOP ? pick(view, at, reach) : null;
  };
  const read = (event) => {
    const item = under(event);
    box.style.cursor = item ? "pointer" : "";
    if (item) showTip(event, panel, item);
    else hideTip();
  };
  const pressed = new Map();
  let scale = null, left = 0, dragged = false, pending = null;
  // A gesture starts afresh whenever a finger comes or goes.
  const regrip = () => {
    scale = meta.end && view.scale("x").copy();
    left = toScreen(panel).e;
    for (const pointer of pressed.values()) pointer.from = pointer.x;
  };
  const release = (event) => pressed.delete(event.pointerId) && regrip();

  box.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pressed.set(event.pointerId, { x: event.clientX, y: event.clientY });
    dragged = pressed.size > 1;
    regrip();
    if (event.pointerType !== "touch") return;
    box.setPointerCapture(event.pointerId); // The mark that it touched may be drawn anew.
    if (!dragged) read(event);
  };
  box.onpointermove = (event) => {
    const pointer = pressed.get(event.pointerId);
    if (pointer) {
      pointer.x = event.clientX;
      dragged ||= Math.hypot(pointer.x - pointer.from, event.clientY - pointer.y) > SLOP;
    }
    const zooms = pointer && dragged && meta.end && (pressed.size > 1 || figure.zooms[axisOf(panel)]);
    if (zooms) zoomAlong(panel, scale, left, [...pressed.values()]);
    else read(event);
  };
  box.onpointerup = (event) => {
    const isClick = pressed.has(event.pointerId) && !dragged && event.pointerType !== "touch";
    release(event);
    clearTimeout(pending);
    const item = isClick && under(event);
    // It waits, since it may be the first half of a double click.
    if (item) pending = setTimeout(showLineage, meta.end ? DOUBLE_CLICK : 0, panel.index, item.datum);
  };
  box.onpointercancel = release;
  box.onpointerleave = (event) => {
    release(event);
    if (event.pointerType !== "touch") hideTip();
  };
  if (!meta.end) return;
  box.ondblclick = () => {
    clearTimeout(pending);
    aside.hidden = true;
    zoomTo(panel, 0, meta.end);
  };
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const [low, high] = view.scale("x").domain();
    const about = within(view.scale("x").invert(place(event).x), low, high);
    const factor = Math.max(1.003 ** event.deltaY, meta.narrowest / (high - low));
    zoomTo(panel, about - (about - low) * factor, about + (high - about) * factor);
  };
  box.addEventListener("wheel", onWheel, { passive: false });
}

// The controls above a figure

function set(figure, signals) {
  Object.assign(figure.signals, signals);
  figure.panels.forEach(update);
}

function connectViews(figure) {
  const { element } = figure;
  for (const radio of element.querySelectorAll(".views input")) {
    radio.onchange = () => {
      element.querySelector(".explains").textContent = figure.views[radio.value].explains;
      set(figure, { view: radio.value });
    };
  }
  const whole = element.querySelector(".whole");
  whole.onclick = () => {
    whole.disabled = true;
    figure.zooms = {};
    figure.panels.forEach(update);
  };
}

function connectLegend(figure) {
  const keys = figure.element.querySelectorAll(".key");
  const all = figure.element.querySelector(".all");
  const labels = figure.legend.map((key) => key.label);
  const choose = (picked) => {
    figure.picked = picked;
    keys.forEach((key, n) => (key.ariaPressed = picked.includes(labels[n])));
    all.disabled = !picked.length;
    set(figure, { chosen: picked });
  };
  all.onclick = () => choose([]);
  let resting = null;
  keys.forEach((key, n) => {
    const label = labels[n];
    key.onclick = () => {
      clearTimeout(resting);
      const others = figure.picked.filter((each) => each !== label);
      choose(figure.picked.includes(label) ? others : [...others, label]);
    };
    // While a mouse rests on an entry that is on show, the other conditions fade.
    key.onpointerenter = (event) => {
      const isOnShow = !figure.picked.length || figure.picked.includes(label);
      if (isOnShow && event.pointerType !== "touch") resting = setTimeout(set, FOLLOW, figure, { chosen: [label] });
    };
    key.onpointerleave = () => {
      clearTimeout(resting);
      if (figure.signals.chosen !== figure.picked) set(figure, { chosen: figure.picked });
    };
  });
}

function connectSlider(figure) {
  const one = (selector) => figure.element.querySelector(selector);
  const { name, first, last, captions, pictures, outlines } = figure.slider;
  const input = one(".slider input");
  input.oninput = () => {
    const position = input.value - first;
    one("output").textContent = captions?.[position] ?? input.value;
    if (pictures?.length) one(".film").src = pictures[position];
    if (outlines) {
      const [left, top, right, bottom] = outlines[position];
      one(".outline").style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    }
    set(figure, { [name]: +input.value });
  };
  input.oninput();
  const play = one(".play");
  if (!play) return;
  play.onclick = () => (play.textContent = play.textContent === "Play" ? "Pause" : "Play");
  const advance = () => {
    if (play.textContent === "Play") return;
    input.value = +input.value < last ? +input.value + 1 : first;
    input.oninput();
  };
  setInterval(advance, last - first < 30 ? 4 * FRAME : FRAME);
}

// Drawing

function connect(element, index) {
  const figure = { ...payload.charts[index], element, picked: [], zooms: {} };
  figure.signals = { chosen: figure.picked };
  const boxes = element.querySelectorAll(".chart");
  figure.panels = figure.panels.map((panel, n) => (
    { ...panel, figure, index, box: boxes[n], meta: panel.chart.usermeta ?? {}, picked: figure.picked }
  ));
  if (Object.keys(figure.views).length) connectViews(figure);
  if (figure.legend.length) connectLegend(figure);
  if (figure.slider) connectSlider(figure);
  return figure;
}

async function drawPanel(panel) {
  const { figure, chart, data, height } = panel;
  const spec = {
    ...chart,
    width: "container",
    height: height ?? figure.height,
    autosize: { type: "fit-x", contains: "padding" },
    padding: { left: 2, right: 6, top: 6, bottom: 2 },
    params: figure.params,
    datasets: { [data]: rowsOf(panel) },
    config: { legend: { disable: true }, axis: figure.axis },
  };
  const options = { renderer: "svg", actions: false, tooltip: false, hover: false, defaultStyle: false, logLevel: 1 };
  panel.view = (await vegaEmbed(panel.box, spec, options)).view;
  if (panel.isBehind) update(panel);
  answerPointer(panel);
}

async function draw() {
  const figures = [...document.querySelectorAll("figure")].map(connect);
  for (const panel of figures.flatMap((figure) => figure.panels)) {
    await drawPanel(panel);
    await new Promise((resolve) => setTimeout(resolve)); // The page answers while it is drawn.
  }
  return figures.map((figure) => figure.panels.map((panel) => panel.view));
}

window.views = draw();
