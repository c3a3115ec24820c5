// Draws the charts, and shows the lineage of whichever curve is clicked.
// All text goes in through textContent, so a label can never become markup.
const payload = JSON.parse(document.getElementById("payload").textContent);
const panel = document.getElementById("lineage");

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addFields(parent, fields) {
  const list = add(parent, "dl");
  for (const [name, value] of Object.entries(fields)) {
    add(list, "dt", name);
    add(list, "dd", typeof value === "string" ? value : JSON.stringify(value, null, 1));
  }
}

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

function showLineage(curve, keys) {
  const nodes = keys.map((key) => payload.nodes[key]);
  const distinct = (describe) => [...new Set(nodes.map(describe))].join("; ");
  const tree = (dirty) => (dirty === null ? "" : dirty ? " (dirty tree)" : " (clean tree)");
  panel.replaceChildren();
  add(panel, "button", "Close").onclick = () => (panel.hidden = true);
  add(panel, "h2", curve);
  for (const warning of payload.warnings[curve]) add(panel, "p", `This curve ${warning}.`);
  addFields(panel, {
    "rebuild with": payload.command,
    commit: distinct((node) => (node.commit ?? "unknown") + tree(node.dirty)),
    CPU: distinct((node) => node.cpu),
    versions: distinct((node) => Object.entries(node.versions).map((v) => v.join(" ")).join(", ")),
  });
  keys.forEach((key, index) => addArtifact(panel, key, index === 0));
  const config = add(panel, "details");
  add(config, "summary", "the config");
  addFields(config, payload.config);
  panel.hidden = false;
}

// The report is long, so there a plain wheel scrolls past the charts instead of zooming them.
if (payload.name === "report") {
  addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), { capture: true });
}

window.views = Promise.all(
  [...document.querySelectorAll(".chart")].map(async (element, index) => {
    const options = { renderer: "svg", actions: false };
    const { view } = await vegaEmbed(element, payload.charts[index], options);
    view.addEventListener("click", (_, item) => {
      const curve = item?.datum?.curve;
      if (curve) showLineage(curve, payload.curves[index][curve]);
    });
    return view;
  }),
);
