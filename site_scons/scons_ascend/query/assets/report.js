"use strict";
// Names come from users. They reach the page through textContent and attributes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = id => document.getElementById(id);
const MOST_NODES = 80;
const MOST_IN_COLUMN = 24;
const TONES = {compile: "compile", link: "link", other: "scan, generate, other", cached: "from cache", failed: "failed"};
const critical = data.critical_path.map(index => data.steps[index]);
const stepOf = new Map(data.steps.map(step => [step.output, step]));
const isCritical = new Set(critical);
let chosen = null;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function onPress(element, action) {
  element.tabIndex = 0;
  element.onclick = action;
  element.onkeydown = event => void (event.key === "Enter" && action());
}

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const most = (rows, key) => rows.reduce((best, row) => Math.max(best, row[key]), 0);
const count = number => number.toLocaleString("en");
const size = bytes => (bytes ? `${count(Math.ceil(bytes / 2 ** 20))} MiB` : "–");
const bytes = number => (number < 1024 ? `${number} B` : `${count(Number((number / 1024).toFixed(1)))} KiB`);
const known = text => value => (value === null ? "–" : text(value));
const forSoc = (text, row) => (data.configurations.length > 1 ? `${text} [${row.soc}]` : text);
const nameOf = step => forSoc(`${step.kind} ${step.label}`, step);
const meter = share => ({class: "meter", style: `--share:${100 * share}%`});
const keyOf = (name, soc) => `${soc} ${name}`;

function time(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 2 : 1))} s`;
  return `${Math.floor(Math.round(seconds) / 60)} min ${Math.round(seconds) % 60} s`;
}

function toneOf(step) {
  const byOutcome = {failed: "failed", "from cache": "cached"}[step.outcome];
  return byOutcome ?? {compile: "compile", link: "link", archive: "link"}[step.kind] ?? "other";
}

// Such as "matmul (cube, key 1) matmul.cpp" or "add link". Folders are left out, since bars are short.
function captionOf(step) {
  const detail = step.label.startsWith(`${step.target} `) ? step.label.slice(step.target.length + 1) : "";
  const words = [step.target, step.kind === "compile" ? "" : step.kind, detail.replace(/[^ ]*\//, "")];
  return words.filter(Boolean).join(" ");
}

function showSummary() {
  document.title = $("title").textContent = `Build of ${data.project}`;
  $("subtitle").textContent = `${data.configurations.join(", ")} · ${new Date(data.started * 1000).toLocaleString()}`;
  $("trace").href = URL.createObjectURL(new Blob([JSON.stringify(data.trace)], {type: "application/json"}));
  const [compiled, cached, current, failed] =
    ["compiled", "from_cache", "up_to_date", "failed"].map(key => sum(data.targets, key));
  const busy = data.seconds ? sum(data.steps, "seconds") / data.seconds : 0;
  const tiles = [
    [time(data.seconds), `for ${count(data.steps.length)} steps`],
    [time(sum(critical, "seconds")), "critical path"],
    [`${busy.toFixed(1)} of ${most(data.steps, "slot")}`, "slots in use"],
    [count(compiled), "compiled"],
    [count(cached), `from cache (${Math.round((100 * cached) / (cached + compiled || 1))}%)`],
    [count(current), "up to date"],
    [size(most(data.steps, "memory")), "largest step"],
    ...(failed ? [[count(failed), "failed", "bad"]] : []),
  ];
  for (const [value, caption, look = ""] of tiles) {
    const tile = add($("tiles"), "div", {class: `tile ${look}`});
    add(tile, "b", {}, value);
    add(tile, "span", {}, caption);
  }
  for (const [tone, caption] of Object.entries({...TONES, critical: "critical path"})) {
    const item = add($("legend"), "span");
    add(item, "i", {class: tone});
    item.append(caption);
  }
}

function showTimeline() {
  const scroller = $("scroller"), timeline = $("timeline"), slots = most(data.steps, "slot");
  const lane = slots > 32 ? 14 : 26;
  $("slots").replaceChildren();
  for (let slot = 1; slot <= slots; slot++) {
    add($("slots"), "div", {style: `line-height:${lane}px`}, `slot ${slot}`);
  }
  const middle = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
  const width = scroller.clientWidth * 2 ** $("zoom").value, scale = width / (data.seconds || 1);
  timeline.replaceChildren();
  timeline.style.cssText = `width:${width}px;height:${20 + slots * lane}px`;
  const power = 10 ** Math.floor(Math.log10(90 / scale));
  const gap = Math.max(0.001, [1, 2, 5, 10].map(n => n * power).find(seconds => seconds * scale >= 90));
  for (let tick = 0; tick * gap * scale < width - 50; tick++) {
    add(timeline, "div", {class: "tick", style: `left:${tick * gap * scale}px`}, tick ? time(tick * gap) : "0");
  }
  for (const step of data.steps) {
    const length = step.seconds * scale;
    const bar = add(timeline, "div", {
      class: `bar ${toneOf(step)}${length > 8 ? " wide" : ""}${isCritical.has(step) ? " critical" : ""}`,
      style: `left:${step.start * scale}px;width:${length}px;top:${21 + (step.slot - 1) * lane}px;` +
        `height:${lane - 2}px;line-height:${lane - 3}px`,
      title: `${nameOf(step)}\n${time(step.seconds)}, ${size(step.memory)}`,
      "data-target": keyOf(step.target, step.soc),
    }, length > 36 ? captionOf(step) : "");
    bar.onclick = () => choose(bar.dataset.target);
  }
  scroller.scrollLeft = middle * width - scroller.clientWidth / 2;
  markChosen();
}

// A column is a heading, a key, a function that gives its text, and perhaps one that gives its cell's attributes.
// The first one is for names.
function showTable(table, columns, rows, {targetOf, order, empty = ""}) {
  table.replaceChildren();
  const headings = add(add(table, "thead"), "tr"), body = add(table, "tbody"), longest = most(rows, "seconds");
  for (const [heading, key] of columns) {
    const cell = add(headings, "th", key === order ? {"aria-sort": "other"} : {}, heading);
    if (order) onPress(cell, () => showTable(table, columns, rows, {targetOf, order: key, empty}));
  }
  const compare = (a, b) => {
    if (a === null || b === null) return (a === null) - (b === null);
    if (Array.isArray(a)) return fullest(b) - fullest(a);
    return typeof a === "string" ? a.localeCompare(b, "en", {numeric: true}) : b - a;
  };
  for (const row of order ? [...rows].sort((a, b) => compare(a[order], b[order])) : rows) {
    const line = add(body, "tr", row.failed ? {class: "bad"} : {});
    for (const [, key, text, look = () => ({})] of columns) {
      const attributes = key === "seconds" ? meter(row[key] / (longest || 1)) : look(row[key]);
      add(line, "td", attributes, text(row[key], row));
    }
    line.firstChild.title = line.firstChild.textContent;
    if (targetOf) {
      line.dataset.target = targetOf(row);
      onPress(line, () => choose(line.dataset.target));
    }
  }
  if (!rows.length) add(add(body, "tr"), "td", {class: "empty", colspan: columns.length}, empty);
  markChosen();
}

function showTargets() {
  const some = number => (number ? count(number) : "–");
  const columns = [
    ["Name", "name", (name, row) => forSoc(name, row) + (row.failed ? " (failed)" : "")],
    ["Time", "seconds", seconds => (seconds ? time(seconds) : "–")],
    ["Memory", "memory", size],
    ["Compiled", "compiled", some],
    ["Cached", "from_cache", some],
    ["Up to date", "up_to_date", some],
  ];
  const rows = data.targets.filter(row => row.name.toLowerCase().includes($("filter").value.toLowerCase()));
  const targetOf = row => keyOf(row.name, row.soc);
  showTable($("targets"), columns, rows, {targetOf, order: "seconds", empty: "No target matches."});
}

function fullest(uses) {
  return Math.max(0, ...uses.map(use => use.used / use.capacity));
}

function memoryText({memory, used, capacity}) {
  return `${memory} ${bytes(used)} (${Math.round(100 * used / capacity)}%)`;
}

function showKernels() {
  $("about-kernels").hidden = !data.kernels.length;
  const outcomes = ["passed", "failed"].map(outcome => data.kernels.filter(row => row.check === outcome).length);
  const [passed, failed] = outcomes;
  $("checks").textContent = passed + failed ? `checks: ${passed} passed, ${failed} failed` : "this build ran no check";
  const remarks = {stale: " (out of date)", unbuilt: " (not built)"};
  const columns = [
    ["Name", "name", (name, row) => forSoc(name, row) + (remarks[row.state] ?? "")],
    ["Type", "type", (type, row) => type ?? row.kind],
    ["Entries", "entries", known(count)],
    ["Image", "image_size", known(bytes)],
    ["Stack", "stack_size", known(bytes)],
    ["On-chip memory", "memory", uses => uses.map(memoryText).join(", ") || "–"],
    ["Check", "check", known(String), outcome => ({class: outcome ? `check-${outcome}` : ""})],
  ];
  showTable($("kernels"), columns, data.kernels, {targetOf: row => keyOf(row.name, row.soc), order: failed ? "check" : "name"});
}

function markChosen() {
  for (const element of document.querySelectorAll("[data-target]")) {
    element.classList.toggle("chosen", element.dataset.target === chosen);
  }
}

function choose(target) {
  chosen = target;
  markChosen();
  showGraph();
}

const nodes = new Map(data.graph.nodes.map(node => [node.id, {...node, before: []}]));
for (const edge of data.graph.edges) nodes.get(edge.to).before.push(nodes.get(edge.from));

// Return columns of nodes, the targets last. Sources stand first, and any other node just left of its earliest user.
function layOut(ends, isLeaf) {
  const users = new Map(), order = [];
  const visit = node => {
    users.set(node, []);
    for (const earlier of isLeaf(node) ? [] : node.before) {
      if (!users.has(earlier)) visit(earlier);
      users.get(earlier).push(node);
    }
    order.push(node);
  };
  for (const node of ends) if (!users.has(node)) visit(node);
  const depth = new Map(), columns = [];
  for (const node of order.reverse()) {
    depth.set(node, users.get(node).reduce((deepest, user) => Math.max(deepest, (depth.get(user) ?? 0) + 1), 0));
  }
  const leftmost = [...depth.values()].reduce((a, b) => Math.max(a, b), 0);
  for (const node of order) {
    const isSource = !node.before.length && (node.kind === "file" || node.kind === "group");
    (columns[isSource ? leftmost : depth.get(node)] ??= []).unshift(node);
  }
  // Nodes go as near as they can to the mean height of their users.
  const row = new Map();
  for (const column of columns) {
    const wish = new Map(column.map((node, index) => {
      const placed = users.get(node).filter(user => row.has(user));
      return [node, placed.length ? placed.reduce((total, user) => total + row.get(user), 0) / placed.length : 1.3 * index];
    }));
    column.sort((a, b) => wish.get(a) - wish.get(b));
    if (column.length > MOST_IN_COLUMN && chosen) {
      const hidden = column.splice(MOST_IN_COLUMN - 1);
      const more = {kind: "more", label: `and ${count(hidden.length)} more`, before: []};
      column.push(more);
      wish.set(more, 0);
    }
    const sharers = new Map();
    for (const node of column) sharers.set(wish.get(node), 1 + (sharers.get(wish.get(node)) ?? 0));
    let next = 0;
    for (const node of column) {
      row.set(node, Math.max(next, wish.get(node) - (sharers.get(wish.get(node)) - 1) / 2));
      next = row.get(node) + 1;
    }
  }
  return {columns: columns.reverse(), row};
}

function labelOf(node) {
  if (node.kind !== "step") return node.label;
  // The target's name and the file's folder are in the boxes beside it.
  const text = node.name.replace(` ${node.target} `, " ").replace(/ [^ ]*\//, " ");
  return stepOf.has(node.output) ? `${text} · ${time(stepOf.get(node.output).seconds)}` : text;
}

function showGraph() {
  const svg = $("graph"), all = [...nodes.values()], isSmall = all.length <= MOST_NODES;
  const ends = all.filter(node => node.kind === "target" && (!chosen || keyOf(node.name, node.soc) === chosen));
  const {columns, row} = layOut(ends, node => !isSmall && node.kind === "target" && !ends.includes(node));
  $("shown").textContent = `${chosen ? `what leads to ${ends[0]?.label ?? "it"}` : "all targets"}; pick one in any view`;
  $("whole").hidden = !chosen || !isSmall;
  svg.replaceChildren();
  const edges = add(svg, "g"), boxes = new Map();
  let left = 2;
  for (const column of columns) {
    const drawn = column.map(node => {
      const step = stepOf.get(node.output), label = labelOf(node), y = 2 + row.get(node) * 30;
      const group = add(svg, "g", {class: `node ${node.kind} ${step ? toneOf(step) : ""}`});
      add(group, "title", {}, node.label);
      const rect = add(group, "rect", {x: left, y, height: 22, rx: node.kind === "step" ? 11 : 3});
      const short = label.length > 44 ? `${label.slice(0, 14)}…${label.slice(-29)}` : label;
      const width = add(group, "text", {x: left + 9, y: y + 15}, short).getComputedTextLength() + 18;
      if (node.kind === "target") onPress(group, () => choose(keyOf(node.name, node.soc)));
      return {node, rect, width, y};
    });
    const width = most(drawn, "width");
    for (const {node, rect, y} of drawn) {
      rect.setAttribute("width", width);
      boxes.set(node, {left, right: left + width, y: y + 11});
    }
    left += width + 44;
  }
  const onPath = node => isCritical.has(stepOf.get(node.output));
  for (const [node, to] of boxes) {
    for (const earlier of node.before.filter(each => boxes.has(each))) {
      const from = boxes.get(earlier), look = onPath(node) && onPath(earlier) ? "critical" : "";
      const bend = (to.left - from.right) * 0.6;
      const d = `M${from.right} ${from.y}C${from.right + bend} ${from.y} ${to.left - bend} ${to.y} ${to.left} ${to.y}`;
      add(edges, "path", {d, class: look});
    }
  }
  const width = Math.max(left - 42, 1), height = most([...boxes.values()], "y") + 14;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.style.cssText = `width:${width}px;max-width:100%;min-width:${0.75 * width}px`;
}

showSummary();
showTimeline();
showKernels();
showTargets();
showTable($("critical"), [["Step", "label", (_, step) => nameOf(step)], ["Start", "start", time], ["Time", "seconds", time]],
  critical, {targetOf: step => keyOf(step.target, step.soc)});
showTable($("headers"),
  [["Header", "path", String], ["Time", "seconds", time], ["Compiles", "compiles", count], ["Targets", "targets", count]],
  data.headers, {order: "seconds", empty: "No compile has read a header of the project."});
choose(nodes.size > MOST_NODES ? keyOf(critical.at(-1).target, critical.at(-1).soc) : null);
$("zoom").oninput = window.onresize = showTimeline;
$("filter").oninput = showTargets;
$("whole").onclick = () => choose(null);
