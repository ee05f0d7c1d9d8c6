// @ts-check
"use strict";

/**
 * @typedef {{node: number, status: string, crashed?: boolean, changes?: [string, string, string][], timers?: string[]}} Update
 *   What a step changes at one node. A change is a variable's name, old value and new value.
 * @typedef {{top: number, bottom: number, sentence: string, overtaking?: string, remark?: string, node: number,
 *   message: number, updates?: Update[]}} Step
 * @typedef {{from: number, to: number, text: string, sent: number, gone: number, fate?: string}} Message
 * @typedef {{names: string[], steps: Step[], messages: Message[], needs: string[][], culprits: number[], loop: number,
 *   spacing: number, end: number, reorders: boolean}} Run
 * @typedef {{status: string, variables: Map<string, string>, timers: string[]}} NodeState
 * @typedef {{run: Run, section: HTMLElement}} Pane
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Pane} pane
 * @param {string} selector
 */
const within = (pane, selector) => /** @type {HTMLElement} */ (pane.section.querySelector(selector));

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
function nodeCard(id, before, after) {
  const look = after.status.startsWith("inside") ? "holds" : after.status.includes("waiting") ? "waits" : "";
  const status = before.status === after.status ? after.status : `${before.status} → ${after.status}`;
  const update = current === 0 ? undefined : activeRun().steps[current].updates?.find(({ node }) => node === id);
  return element("section", update ? "node acting" : "node",
    element("h3", "", activeRun().names[id], element("span", `status ${look}`, status)),
    ...[...after.variables].map(([name, now]) => variable(name, update?.changes?.find((change) => change[0] === name)?.[1], now)),
    ...[...after.timers, ...(current === last() ? activeRun().needs[id] : [])].map((note) => element("span", "note", note)));
}

function showNodes() {
  const before = nodesAt(Math.max(current - 1, 0));
  byId("nodes").replaceChildren(...nodesAt(current).map((after, id) => nodeCard(id, before[id], after)));
  reveal(byId("nodes"), document.querySelector(".acting")?.getBoundingClientRect());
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
  reveal(byId("links"), document.querySelector(".letter small")?.parentElement?.getBoundingClientRect());
}

/**
 * Scrolls a box, and not the page, as little as brings an area into view. Of one too large, it shows the top left.
 * @param {HTMLElement} box
 * @param {DOMRect | undefined} area
 * @param {number} [left] How much of the box's left side is covered.
 * @param {number} [top] How much of the box's top is covered.
 */
function reveal(box, area, left = 0, top = 0) {
  if (!area) return;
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

/** @param {Pane} pane */
function showDiagram(pane) {
  const number = stepIn(pane);
  const step = pane.run.steps[number];
  const floor = Number(within(pane, ".diagram").getAttribute("height"));
  /** @type {(selector: string, top: number, bottom: number) => void} */
  const stretch = (selector, top, bottom) => pane.section.querySelectorAll(selector).forEach((rect) => {
    rect.setAttribute("y", String(top));
    rect.setAttribute("height", String(bottom - top));
  });
  stretch(".cursor", step.top, step.bottom);
  stretch(".future", number === pane.run.steps.length - 1 ? floor : step.bottom, floor);
  pane.section.classList.toggle("active", pane === panes[active]);
  for (const arrow of pane.section.querySelectorAll(".current")) arrow.classList.remove("current");
  for (const arrow of pane.section.querySelectorAll(`[data-message="${step.message}"]`)) arrow.classList.add("current");
  // A label sits somewhere along its arrow, so one of a later step may lie above the veil that covers the future.
  for (const mark of pane.section.querySelectorAll("[data-step]")) {
    const later = Number(mark.getAttribute("data-step")) > number && Number(mark.getAttribute("data-top")) < step.bottom;
    mark.classList.toggle("later", later);
  }
}

/**
 * Brings the step into view, with what is round it. After the last step, the culprits' marks matter most.
 * @param {Pane} pane
 */
function scrollToStep(pane) {
  const { run } = pane;
  const number = stepIn(pane);
  const step = run.steps[number];
  const atEnd = number === run.steps.length - 1;
  const scroller = within(pane, ".scroller");
  const corner = within(pane, ".corner").getBoundingClientRect();
  const diagram = /** @type {SVGSVGElement} */ (pane.section.querySelector("svg.diagram"));
  /** @type {(nodes: number[], aside: number, top: number, bottom: number) => void} */
  const show = (nodes, aside, top, bottom) => {
    const { x, y } = diagram.getBoundingClientRect();
    const [from, to] = [Math.min(...nodes), Math.max(...nodes)].map((node) => x - diagram.viewBox.baseVal.x + node * run.spacing);
    reveal(scroller, new DOMRect(from - aside, y + top, to - from + 2 * aside, bottom - top), corner.width, corner.height);
  };
  const acting = Math.max(step.node, 0);
  const marked = atEnd && run.culprits.length > 0;
  const nodes = marked ? run.culprits : [acting, run.messages[step.message]?.from ?? acting];
  const around = scroller.clientHeight / 4;
  const bottom = atEnd ? run.end : step.bottom;
  const besideLine = 30;
  // Each call may undo part of the one before, so the most important comes last.
  show(nodes, Math.min(run.spacing, 180), step.top - around, bottom + (atEnd ? 10 : around));
  show(nodes, besideLine, step.top, bottom);
  show([nodes[0]], new Set(nodes).size > 1 ? besideLine : Math.min(run.spacing / 2, 150), step.top, bottom);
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
const keys = {
  Home: moves.first,
  End: moves.last,
  ArrowLeft: moves.back,
  ArrowUp: moves.back,
  ArrowRight: moves.next,
  ArrowDown: moves.next,
  PageUp: () => current - 10,
  PageDown: () => current + 10,
};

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

const resizes = new ResizeObserver((changed) => {
  // The panel also changes size after a click on a row, and the diagram must not move then.
  if (changed.some(({ target }) => target !== byId("nodes"))) panes.forEach(scrollToStep);
  reveal(byId("nodes"), document.querySelector(".acting")?.getBoundingClientRect());
});

/** Reads the runs that #view holds, and listens to its parts. The caller then goes to a step. */
function load() {
  const sections = [...document.querySelectorAll(".pane")];
  panes = JSON.parse(byId("runs").textContent ?? "").map((/** @type {Run} */ run, /** @type {number} */ i) => ({ run, section: sections[i] }));
  active = 0;
  beside = false;
  resizes.disconnect();
  resizes.observe(byId("nodes"));
  panes.forEach((pane, index) => {
    resizes.observe(within(pane, ".scroller"));
    within(pane, ".sheet").addEventListener("click", (event) => {
      if (event.target instanceof Element && event.target.closest(".names, .corner")) return;
      const y = event.clientY - within(pane, ".diagram").getBoundingClientRect().top;
      const step = pane.run.steps.findIndex(({ bottom }) => y < bottom);
      go(step < 0 ? Infinity : step, activate(index));
    });
  });
  document.getElementById("compare")?.addEventListener("click", () => {
    beside = !beside;
    active = 0;
    go(current);
    document.querySelector("main")?.scrollIntoView({ block: "nearest" });
  });
}

function start() {
  for (const [id, move] of Object.entries(moves)) byId(id).addEventListener("click", () => go(move()));
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
    if (event.key === "o" && beside) {
      activate(1 - active);
      go(current);
    } else if (keys[event.key]) {
      event.preventDefault();
      go(keys[event.key]());
    }
  });
  window.addEventListener("hashchange", (event) => followAddress(new URL(event.newURL).hash));
  load();
  followAddress(location.hash);
}
