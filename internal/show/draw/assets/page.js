// @ts-check
"use strict";

/**
 * @typedef {{node: number, status: string, crashed?: boolean, changes?: [string, string, string][], timers?: string[]}} Update
 *   What a step changes at one node. A change is a variable's name, old value and new value.
 * @typedef {{sentence: string, overtaking?: string, remark?: string, node: number, message: number, updates?: Update[]}} Step
 * @typedef {{from: number, to: number, text: string, sent: number, gone: number, fate?: string}} Message
 * @typedef {{rows: [number, number][], spacing: number, end: number, widths: [number, number]}} Sheet
 *   Where things are in one diagram of a run. Its widths are with the notes, and without.
 * @typedef {{names: string[], fixed: string[], steps: Step[], messages: Message[], needs: string[][], culprits: number[],
 *   loop: number, reorders: boolean, sheets: Sheet[]}} Run
 * @typedef {{status: string, variables: Map<string, string>, timers: string[]}} NodeState
 * @typedef {{run: Run, section: HTMLElement, sheet: Sheet, scale: number}} Pane
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Pane} pane
 * @param {string} selector
 */
const within = (pane, selector) => /** @type {SVGSVGElement} */ (pane.section.querySelector(`.shown ${selector}`));

/** @param {Pane} pane */
const scrollerOf = (pane) => /** @type {HTMLElement} */ (pane.section.querySelector(".scroller"));

const panel = /** @type {HTMLElement} */ (document.querySelector("aside"));
const slider = /** @type {HTMLInputElement} */ (byId("slider"));

/** @type {Pane[]} The run, and then the nearest one without its overtaking or fault, if there is one. */
let panes = [];
/** The pane that the buttons and the panel are about. */
let active = 0;
let beside = false;
let current = 0;

const activeRun = () => panes[active].run;
const last = () => activeRun().steps.length - 1;

/**
 * Strings among the children become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} step */
function nodesAt(step) {
  /** @type {NodeState[]} */
  const nodes = activeRun().names.map(() => ({ status: "", variables: new Map(), timers: [] }));
  for (const update of activeRun().steps.slice(0, step + 1).flatMap(({ updates }) => updates ?? [])) {
    const node = Object.assign(nodes[update.node], { status: update.status, timers: update.timers ?? [] });
    if (update.crashed) node.variables.clear();
    for (const [name, , now] of update.changes ?? []) node.variables.set(name, now);
  }
  return nodes;
}

/**
 * @param {string} name
 * @param {string | undefined} was Undefined if the step leaves the variable alone, and empty if the variable is new.
 * @param {string} now
 */
function variable(name, was, now) {
  if (was === undefined) return element("span", "variable", `${name} = ${now}`);
  const old = was === "" ? [] : [element("del", "", was), " → "];
  return element("span", "variable changed", `${name} = `, ...old, element("ins", "", now));
}

/**
 * @param {number} id
 * @param {NodeState} before
 * @param {NodeState} after
 */
function showNode(id, before, after) {
  const run = activeRun();
  const look = after.status.startsWith("inside") ? "holds" : after.status.includes("waiting") ? "waits" : "";
  const status = before.status === after.status ? after.status : `${before.status} → ${after.status}`;
  const update = current === 0 ? undefined : run.steps[current].updates?.find(({ node }) => node === id);
  const notes = [run.fixed[id], ...after.timers, ...(current === last() ? run.needs[id] : [])].filter((note) => note !== "");
  const card = byId("nodes").children[id];
  card.classList.toggle("acting", update !== undefined);
  card.children[0].replaceChildren(
    element("h3", "", run.names[id], element("span", `status ${look}`, status)),
    ...[...after.variables].map(([name, now]) => variable(name, update?.changes?.find((change) => change[0] === name)?.[1], now)),
    ...notes.map((note) => element("span", "note", note)));
}

function showNodes() {
  const before = nodesAt(Math.max(current - 1, 0));
  nodesAt(current).forEach((after, id) => showNode(id, before[id], after));
  const acting = document.querySelectorAll(".acting");
  if (acting.length === 1) reveal(panel, acting[0].getBoundingClientRect(), 0, byId("controls").offsetHeight);
}

/**
 * A message on its link, with a word for what the current step does to it.
 * @param {Message} m
 */
function letter(m) {
  const [tag, word] = m.gone === current ? ["del", m.fate] : m.sent === current ? ["ins", "just sent"] :
    m === activeRun().messages[activeRun().steps[current].message] ? ["span", "stays"] : ["span", ""];
  return element("span", "letter", element(tag, "", m.text), ...(word ? [" ", element("small", "", word)] : []));
}

function showLinks() {
  const present = activeRun().messages.filter((m) => m.sent <= current && (m.gone < 0 || m.gone >= current));
  /** @type {Map<string, HTMLElement>} */
  const links = new Map();
  for (const m of present.sort((a, b) => a.from - b.from || a.to - b.to)) {
    const name = `${m.from} → ${m.to}`;
    const link = links.get(name) ?? element("div", "link", element("b", "", name));
    link.append(letter(m));
    links.set(name, link);
  }
  byId("order").textContent = `In flight, ${activeRun().reorders ? "in the order sent" : "next to arrive first"}`;
  byId("links").replaceChildren(...links.values());
  if (present.every((m) => m.gone === current)) byId("links").append(element("p", "", "Every link is empty."));
}

/**
 * Scrolls a box, and not the page, as little as brings an area into view. Of one too large, it shows the top left.
 * @param {HTMLElement} box
 * @param {DOMRect} area
 * @param {number} [left] How much of the box's left side is covered.
 * @param {number} [top] How much of the box's top is covered.
 */
function reveal(box, area, left = 0, top = 0) {
  const { x, y } = box.getBoundingClientRect();
  box.scrollBy(
    Math.min(area.left - x - left, Math.max(0, area.right - x - box.clientWidth)),
    Math.min(area.top - y - top, Math.max(0, area.bottom - y - box.clientHeight)));
}

/**
 * The step that a pane shows. The pane that is not active keeps level with the other, as far as its run goes.
 * @param {Pane} pane
 */
const stepIn = (pane) => Math.min(current, pane.run.steps.length - 1);

/** Below these scales, the notes are too small to read, and then the labels are. */
const leastScaleForNotes = 0.8;
const leastScale = 0.68;

/**
 * Chooses the widest diagram that fits, so that no note is cut off: one with notes, the same without, or the narrow one.
 * @param {Pane} pane
 * @param {number} [room] In pixels.
 * @param {number} [least] The scale below which the diagram scrolls instead.
 */
function fit(pane, room = scrollerOf(pane).clientWidth, least = leastScale) {
  if (room === 0) return;
  const elements = [...pane.section.querySelectorAll(".sheet")];
  const options = pane.run.sheets.flatMap((sheet, index) => sheet.widths.map((width) => {
    const numbers = /** @type {SVGSVGElement} */ (elements[index].querySelector(".numbers")).viewBox.baseVal.width;
    return { index, width, scale: Math.min(1, (room - 1) / (numbers + width)) };
  }));
  const chosen = options.find(({ scale }) => scale >= leastScaleForNotes) ?? options[options.length - 1];
  pane.sheet = pane.run.sheets[chosen.index];
  pane.scale = Math.max(chosen.scale, least);
  elements.forEach((sheet, index) => sheet.classList.toggle("shown", index === chosen.index));
  for (const part of [".names", ".numbers", ".diagram"]) {
    const svg = within(pane, part);
    const box = svg.viewBox.baseVal;
    if (part !== ".numbers") box.width = chosen.width;
    svg.setAttribute("width", String(box.width * pane.scale));
    svg.setAttribute("height", String(box.height * pane.scale));
  }
}

/** @param {Pane} pane */
function showDiagram(pane) {
  const number = stepIn(pane);
  const [top, bottom] = pane.sheet.rows[number];
  const floor = within(pane, ".diagram").viewBox.baseVal.height;
  const atEnd = number === pane.run.steps.length - 1;
  /** @type {(selector: string, from: number, to: number) => void} */
  const stretch = (selector, from, to) => pane.section.querySelectorAll(selector).forEach((rect) => {
    rect.setAttribute("y", String(from));
    rect.setAttribute("height", String(to - from));
  });
  stretch(".shown .cursor", top, bottom);
  stretch(".shown .future", atEnd ? floor : bottom, floor);
  pane.section.classList.toggle("active", pane === panes[active]);
  for (const arrow of pane.section.querySelectorAll(".current")) arrow.classList.remove("current");
  for (const arrow of pane.section.querySelectorAll(`.arrow[data-message="${pane.run.steps[number].message}"]`)) arrow.classList.add("current");
  // A label sits somewhere along its arrow, so one of a later step may lie above the veil that covers the future.
  for (const mark of pane.section.querySelectorAll(".shown [data-step]")) {
    const later = Number(mark.getAttribute("data-step")) > number && Number(mark.getAttribute("data-top")) < bottom;
    mark.classList.toggle("later", later);
  }
}

/**
 * Brings the step into view, with what is round it. After the last step, the culprits' marks matter most.
 * @param {Pane} pane
 */
function scrollToStep(pane) {
  const { run, sheet, scale } = pane;
  const number = stepIn(pane);
  const step = run.steps[number];
  const atEnd = number === run.steps.length - 1;
  const scroller = scrollerOf(pane);
  const corner = within(pane, ".corner").getBoundingClientRect();
  const diagram = within(pane, ".diagram");
  /** @type {(nodes: number[], aside: number, top: number, bottom: number) => void} */
  const show = (nodes, aside, top, bottom) => {
    const { x, y } = diagram.getBoundingClientRect();
    const from = Math.min(...nodes) * sheet.spacing - diagram.viewBox.baseVal.x - aside;
    const to = Math.max(...nodes) * sheet.spacing - diagram.viewBox.baseVal.x + aside;
    const area = new DOMRect(x + from * scale, y + top * scale, (to - from) * scale, (bottom - top) * scale);
    reveal(scroller, area, corner.width, corner.height);
  };
  const acting = Math.max(step.node, 0);
  const marked = atEnd && run.culprits.length > 0;
  const nodes = marked ? run.culprits : [acting, run.messages[step.message]?.from ?? acting];
  const around = scroller.clientHeight / 4;
  const top = sheet.rows[number][0];
  const bottom = atEnd ? sheet.end : sheet.rows[number][1];
  const besideLine = 30;
  // Each call may undo part of the one before, so the most important comes last.
  show(nodes, Math.min(sheet.spacing, 180), top - around, bottom + (atEnd ? 10 : around));
  show(nodes, besideLine, top, bottom);
  show([nodes[0]], new Set(nodes).size > 1 ? besideLine : Math.min(sheet.spacing / 2, 150), top, bottom);
}

function showPosition() {
  const run = activeRun();
  const step = run.steps[current];
  const looping = run.loop > 0 && current >= run.loop;
  const remark = !looping ? "" : current === last() ? `, then back to step ${run.loop}` : ", in the loop";
  byId("position").textContent = `Step ${current} of ${last()}${active > 0 ? " of the other run" : ""}${remark}`;
  byId("sentence").textContent = step.sentence;
  byId("overtaking").textContent = step.overtaking ?? "";
  byId("remark").textContent = step.remark ?? "";
  slider.max = String(last());
  slider.value = String(current);
  for (const [id, move] of Object.entries(moves)) byId(id).setAttribute("aria-disabled", String(move() === current));
}

let addressTimer = 0;

/** Keeps the step in the address. Browsers limit how often that may change, so a burst of steps writes it only twice. */
function showAddress() {
  const write = () => {
    const hash = `#${current}${active > 0 ? "-other" : beside ? "-both" : ""}`;
    if (location.hash !== hash) history.replaceState(null, "", hash);
  };
  if (addressTimer === 0) write();
  clearTimeout(addressTimer);
  addressTimer = window.setTimeout(() => {
    addressTimer = 0;
    write();
  }, 100);
}

/**
 * Shows a step, and then fires the event "step" on the document.
 * @param {number} step
 * @param {Pane} [clicked] A pane that must not scroll, or the second half of a double click would hit another row.
 */
function go(step, clicked) {
  current = Math.max(0, Math.min(step, last()));
  document.body.classList.toggle("beside", beside);
  document.getElementById("compare")?.setAttribute("aria-pressed", String(beside));
  showPosition();
  showNodes();
  showLinks();
  showAddress();
  for (const pane of panes) {
    fit(pane);
    showDiagram(pane);
    if (pane !== clicked) scrollToStep(pane);
  }
  document.dispatchEvent(new Event("step"));
}

/** @type {Record<string, () => number>} The step that each button leads to. */
const moves = {
  first: () => 0,
  back: () => Math.max(current - 1, 0),
  next: () => (current < last() ? current + 1 : activeRun().loop || last()),
  last,
};

/** @type {Record<string, () => number>} */
const keys = { Home: moves.first, End: moves.last, ArrowLeft: moves.back, ArrowRight: moves.next };

/** @type {Record<string, () => number>} These step only if the whole page is in the window. Otherwise they scroll it. */
const verticalKeys = { ArrowUp: moves.back, ArrowDown: moves.next, PageUp: () => current - 10, PageDown: () => current + 10 };

const pageScrolls = () => document.documentElement.scrollHeight > window.innerHeight + 1;

const revealDiagram = () => document.querySelector("main")?.scrollIntoView({ block: "nearest" });

/** @param {number} step */
function stepTo(step) {
  go(step);
  revealDiagram();
}

/** @param {string} hash */
function followAddress(hash) {
  const [, step, mode] = /^#(\d+)(?:-(both|other))?$/.exec(hash) ?? [];
  beside = mode !== undefined && panes.length > 1;
  active = beside && mode === "other" ? 1 : 0;
  go(step === undefined ? last() : Number(step));
}

/** @param {number} index */
function activate(index) {
  active = index;
  return panes[index];
}

/** @param {Pane} pane */
function refit(pane) {
  fit(pane);
  showDiagram(pane);
  scrollToStep(pane);
}

const resizes = new ResizeObserver(() => requestAnimationFrame(() => panes.forEach(refit)));

/**
 * @param {MouseEvent} event
 * @param {number} index Of the pane.
 */
function clickRow(event, index) {
  const pane = panes[index];
  if (event.defaultPrevented || !(event.target instanceof Element) || !event.target.closest(".diagram, .numbers")) return;
  const y = (event.clientY - within(pane, ".diagram").getBoundingClientRect().top) / pane.scale;
  const step = pane.sheet.rows.findIndex(([, bottom]) => y < bottom);
  go(step < 0 ? Infinity : step, activate(index));
}

/** Reads the runs that #view holds, and listens to its parts. The caller then goes to a step. */
function load() {
  const sections = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".pane")]);
  /** @type {Run[]} */
  const runs = JSON.parse(byId("runs").textContent ?? "");
  panes = runs.map((run, i) => ({ run, section: sections[i], sheet: run.sheets[0], scale: 1 }));
  active = 0;
  beside = false;
  resizes.disconnect();
  panes.forEach((pane, index) => {
    resizes.observe(scrollerOf(pane));
    scrollerOf(pane).addEventListener("click", (event) => clickRow(event, index));
  });
  document.getElementById("compare")?.addEventListener("click", () => {
    beside = !beside;
    active = 0;
    stepTo(current);
  });
}

function start() {
  for (const [id, move] of Object.entries(moves)) byId(id).addEventListener("click", () => stepTo(move()));
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
    const move = keys[event.key] ?? (pageScrolls() ? undefined : verticalKeys[event.key]);
    if (event.key === "o" && beside) {
      activate(1 - active);
      go(current);
    } else if (move) {
      event.preventDefault();
      stepTo(move());
    }
  });
  window.addEventListener("hashchange", (event) => followAddress(new URL(event.newURL).hash));
  const paperWidth = 680; // in pixels, within the margins of A4 or Letter
  window.addEventListener("beforeprint", () => panes.forEach((pane) => fit(pane, paperWidth, 0)));
  window.addEventListener("afterprint", () => panes.forEach(refit));
  load();
  // The cards stay for good, so that a live page can put its choices on them.
  byId("nodes").append(...activeRun().names.map(() => element("section", "node", element("div", "state"))));
  followAddress(location.hash);
}
