// Draws each panel, and answers the pointer: a tooltip, a curve's lineage, and the zoom.
// All text goes in through textContent, so a label can never become markup.
const payload = JSON.parse(document.getElementById("payload").textContent);
const [aside, tip] = ["lineage", "tip"].map((id) => document.getElementById(id));
const REACH = 14, SLOP = 4; // In pixels: of a pointer, and of a click that is not yet a drag.
const DOUBLE_CLICK = 300, FRAME = 120; // In milliseconds.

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

// The datum of the cell, or of the nearest point or line that the legend has on show.
function pick(view, at) {
  let [least, found] = [REACH, null];
  for (const { marktype, items } of marks(view.scenegraph().root.items[0])) {
    for (const [n, item] of items.entries()) {
      if (!item.datum?.curve || (item.opacity ?? 1) < 0.5 || item.defined === false) continue;
      if (marktype === "rect" && item.datum.value != null && item.bounds.contains(at.x, at.y)) return item.datum;
      if (marktype !== "line" && marktype !== "symbol") continue;
      const next = marktype === "line" && items[n + 1]?.defined !== false && items[n + 1];
      const [distance, end] = toSegment(at, item, next || item);
      if (distance <= least) [least, found] = [distance, end.datum];
    }
  }
  return found;
}

function describe(datum, figure, view, meta) {
  const fields = { seed: datum.seed, encoder: datum.encoder, ...datum.tip };
  for (const [field, label] of Object.entries(meta.also ?? {})) fields[label] = datum[field];
  if (datum.first) {
    const { label, band } = figure.views[view.signal("view")];
    fields[meta.x] = datum.first < datum.last ? `${datum.first} to ${datum.last}` : datum.first;
    fields[band ? label : "value"] = datum.value;
    if (band && datum.low != null) fields[band] = `${short(datum.low)} to ${short(datum.high)}`;
  }
  return brief(fields);
}

function showTip(event, title, fields) {
  tip.replaceChildren();
  add(tip, "strong", title);
  addFields(tip, fields);
  tip.hidden = false;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
}

// The zoom is along the horizontal axis, between a few bins and the whole run.

function zoomTo(view, { end, narrowest }, low, high) {
  const span = Math.min(Math.max(high - low, narrowest), end);
  const first = Math.min(Math.max((low + high - span) / 2, 0), end - span);
  const zoom = span < end ? [first, first + span] : null;
  const ticks = zoom && view.scale("x").copy().domain(zoom).ticks(5);
  return view.signal("zoom", zoom).signal("ticks", ticks).runAsync();
}

function answerPointer(element, view, index, meta, zoomed) {
  const figure = payload.charts[index];
  const place = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(
      element.querySelector("svg > g").getScreenCTM().inverse(),
    );
  const under = (event) => {
    const at = place(event);
    return at.x >= -SLOP && at.x <= view.width() + SLOP ? pick(view, at) : null;
  };
  const zoom = (low, high) => zoomTo(view, meta, low, high).then(zoomed);
  let press = null, pending = null;

  element.onpointerdown = (event) => {
    if (event.button === 0) press = { at: place(event), scale: meta.end && view.scale("x").copy() };
  };
  element.onpointermove = (event) => {
    const at = place(event);
    if (press && Math.hypot(at.x - press.at.x, at.y - press.at.y) > SLOP) press.dragged = true;
    if (press?.dragged && view.signal("zoom")) {
      const shift = press.scale.invert(press.at.x) - press.scale.invert(at.x);
      zoom(...press.scale.domain().map((x) => x + shift));
    }
    const datum = !press?.dragged && under(event);
    element.style.cursor = datum ? "pointer" : "";
    if (datum) showTip(event, datum.condition ?? datum.curve, describe(datum, figure, view, meta));
    else tip.hidden = true;
  };
  element.onpointerleave = () => ([press, tip.hidden] = [null, true]);
  element.onpointerup = (event) => {
    const datum = press && !press.dragged && under(event);
    press = null;
    clearTimeout(pending);
    // It waits, since it may be the first half of a double click.
    if (datum) pending = setTimeout(showLineage, meta.end ? DOUBLE_CLICK : 0, index, datum);
  };
  if (!meta.end) return;
  element.ondblclick = () => {
    clearTimeout(pending);
    aside.hidden = true;
    zoom(0, meta.end);
  };
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const [low, high] = view.scale("x").domain();
    const about = Math.min(Math.max(view.scale("x").invert(place(event).x), low), high);
    const factor = Math.max(1.003 ** event.deltaY, meta.narrowest / (high - low));
    zoom(about - (about - low) * factor, about + (high - about) * factor);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}

// A figure's controls set a parameter in each of its panels, drawn yet or not.

function connectControls(element, figure, views) {
  const one = (selector) => element.querySelector(selector);
  const set = (name, value) => {
    figure.params.find((param) => param.name === name).value = value;
    for (const view of views) view.signal(name, value).runAsync();
  };
  for (const radio of element.querySelectorAll(".views input")) {
    radio.onchange = () => {
      one(".explains").textContent = figure.views[radio.value].explains;
      set("view", radio.value);
    };
  }
  one(".whole")?.addEventListener("click", () => {
    for (const name of ["zoom", "ticks"]) set(name, null);
    one(".whole").disabled = true;
  });

  const keys = [...element.querySelectorAll(".key")];
  const choose = (isPressed) => {
    for (const key of keys) key.ariaPressed = isPressed(key);
    const chosen = figure.legend.filter((_, n) => keys[n].ariaPressed === "true");
    one(".all").disabled = !chosen.length;
    set("chosen", chosen.map((key) => key.label));
  };
  for (const key of keys) key.onclick = () => choose((each) => (each.ariaPressed === "true") !== (each === key));
  one(".all")?.addEventListener("click", () => choose(() => false));

  if (!figure.slider) return;
  const { name, first, last, captions, pictures, outlines } = figure.slider, input = one(".slider input");
  (input.oninput = () => {
    one("output").textContent = captions?.[input.value - first] ?? input.value;
    if (pictures?.length) one(".film").src = pictures[input.value - first];
    if (outlines) {
      const [left, top, right, bottom] = outlines[input.value - first];
      one(".outline").style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    }
    set(name, +input.value);
  })();
  const play = one(".play");
  if (!play) return;
  play.onclick = () => (play.textContent = play.textContent === "Play" ? "Pause" : "Play");
  setInterval(() => {
    if (play.textContent === "Play") return;
    input.value = +input.value < last ? +input.value + 1 : first;
    input.oninput();
  }, FRAME * (last - first < 30 ? 4 : 1));
}

async function draw() {
  const figures = [...document.querySelectorAll("figure")], views = figures.map(() => []);
  figures.forEach((element, index) => connectControls(element, payload.charts[index], views[index]));
  for (const [index, element] of figures.entries()) {
    const figure = payload.charts[index];
    const zoomed = () => (element.querySelector(".whole").disabled = !views[index].some((view) => view.signal("zoom")));
    for (const [n, box] of [...element.querySelectorAll(".chart")].entries()) {
      const { chart, data, height } = figure.panels[n];
      const spec = {
        ...chart,
        width: "container",
        height: height ?? figure.height,
        autosize: { type: "fit-x", contains: "padding" },
        padding: { left: 2, right: 6, top: 6, bottom: 2 },
        params: figure.params,
        datasets: { [data]: figure.datasets[data] },
        config: { legend: { disable: true }, axis: figure.axis },
      };
      const options = { renderer: "svg", actions: false, tooltip: false, hover: false, defaultStyle: false, logLevel: 1 };
      const { view } = await vegaEmbed(box, spec, options);
      views[index].push(view);
      answerPointer(box, view, index, chart.usermeta ?? {}, zoomed);
      await new Promise((resolve) => setTimeout(resolve)); // The page answers while it is drawn.
    }
  }
  return views;
}

window.views = draw();
