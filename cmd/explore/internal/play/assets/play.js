
// This file follows the page's own script and keep.js in one scope.

/**
 * @typedef {{step: TraceStep, text: string, node: number, message: number, fault?: boolean, aside?: string, cut?: boolean}} Choice
 *   Its node is -1 for a tick, and its message is -1 if it has none.
 * @typedef {{message: number, step: TraceStep, obstacle?: string}} Flight A message in flight, and the step that delivers it.
 * @typedef {{choices: Choice[], flights: Flight[], time?: string, faults?: string[], budget?: string}} Offer
 *   What may follow a step, and why time or a fault may not.
 * @typedef {{outlook: string, text: string}} Hint
 */

const sought = /** @type {HTMLSelectElement} */ (byId("sought"));
const faults = Object.assign(element("section", ""), { id: "faults" });
byId("nodes").after(faults);

/** @type {Offer} */
const nothing = { choices: [], flights: [] };
/** What may follow the step `current`. */
let offer = nothing;
/** @type {Map<Choice, HTMLElement>} In the order in which they are shown. */
let buttons = new Map();
/** Changes to the run wait for each other, so that quick clicks and keys are neither lost nor mixed up. */
let pending = Promise.resolve();
let offering = new AbortController();
let offered = Promise.resolve();
/** A browser drops a click whose target is replaced while the pointer is down, so the page waits for this. */
let released = Promise.resolve();
let hinting = false;
let retryTimer = 0;

/** The server is gone, or serves another game. The run stays, and goes on when its own server is back. */
class Away extends Error {}

/**
 * @param {string} path
 * @param {TraceStep[]} steps
 * @param {AbortSignal} [signal]
 */
async function call(path, steps, signal) {
  const body = JSON.stringify({ game: opening.game, steps, property: sought.value });
  const response = await fetch(path, { method: "POST", body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Away("The server has stopped. Your run is kept, and Save works. To go on, run:");
  });
  if (response.status === 409) throw new Away(`The server has changed: ${(await response.text()).trim()}. Your run is kept, and Save works. To go on, stop that server, and run:`);
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  await released;
  signal?.throwIfAborted();
  byId("trouble").replaceChildren();
  return answer;
}

/** @param {string} text */
function notify(text) {
  byId("notice").textContent = text;
}

/** @param {Error} error */
function complain(error) {
  if (error.name === "AbortError") return;
  const parts = error instanceof Away ? [error.message, element("code", "", opening.command)] : [error.message];
  // To write the same words again would undo the user's selection of the command.
  if (!byId("trouble").textContent?.startsWith(error.message)) byId("trouble").replaceChildren(...parts);
  clearTimeout(retryTimer);
  if (error instanceof Away) retryTimer = window.setTimeout(askForOffer, 1000);
}

/** Waits for the choices after the step that is shown, even if the user moves on to another meanwhile. */
async function settled() {
  let awaited;
  while (awaited !== offered) {
    awaited = offered;
    await awaited;
  }
}

/** @param {() => Promise<void> | void} work */
function enqueue(work) {
  pending = pending.then(settled).then(work).catch(complain);
}

/**
 * Draws another run in place of this one, and keeps it. If the server refuses it, nothing changes.
 * @param {Kept} next
 * @param {number} step The one to show.
 */
async function draw(next, step) {
  /** @type {{view: string, file: TraceFile}} */
  const { view, file } = await call("view", next.steps);
  const explained = byId("why").hasAttribute("open");
  byId("view").innerHTML = view; // The server has escaped it, as it does for a saved page.
  byId("why").toggleAttribute("open", explained);
  load();
  try {
    keep({ ...next, file, command: opening.command, touched: true });
  } finally { // The browser's storage may be full, and the game goes on all the same.
    go(step);
  }
}

/**
 * @param {number} after
 * @param {TraceStep[]} steps
 */
const withEnding = (after, steps) => [...kept.steps.slice(0, after), ...steps];

/**
 * Replaces all that follows a step with other steps.
 * @param {number} after
 * @param {TraceStep[]} added
 */
function change(after, added) {
  const edit = { after, removed: kept.steps.slice(after), added };
  if (same(edit.removed, added)) return;
  return draw({ ...kept, steps: withEnding(after, added), done: [...kept.done, edit], undone: [] }, Infinity);
}

function undo() {
  const edit = kept.done.at(-1);
  if (!edit) return;
  if (edit.removed.length === 0 && (current < last() || active > 0)) {
    activate(0);
    go(Infinity);
    notify("Undo takes back the last step, which is this one. Undo again to do so.");
    return;
  }
  const next = { ...kept, steps: withEnding(edit.after, edit.removed), done: kept.done.slice(0, -1), undone: [...kept.undone, edit] };
  return draw(next, edit.added.length === 1 ? edit.after : Infinity);
}

function redo() {
  const edit = kept.undone.at(-1);
  if (!edit) return;
  return draw({ ...kept, steps: withEnding(edit.after, edit.added), done: [...kept.done, edit], undone: kept.undone.slice(0, -1) }, Infinity);
}

/** @type {(a: unknown, b: unknown) => boolean} */
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Takes a step after the one that is shown. It may have been chosen before the page showed that one.
 * @param {TraceStep} step
 */
function take(step) {
  const flight = offer.flights.find((other) => same(other.step, step));
  const choice = offer.choices.find((other) => same(other.step, step));
  if (choice?.cut) return notify(`That step cannot be taken: ${choice.aside}.`);
  if (flight?.obstacle) return notify(`That message cannot arrive yet: ${flight.obstacle}.`);
  if (!choice && !flight) return notify(byId("trouble").hasChildNodes() ? "" : "That step is no longer possible.");
  return same(step, kept.steps[current]) ? go(current + 1) : change(current, [step]);
}

/**
 * Lights up a message's arrow and its choices, and no other's.
 * @param {number} message
 */
function light(message) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (message < 0) return;
  for (const part of panes[0].section.querySelectorAll(`[data-message="${message}"]`)) part.classList.add("lit");
  for (const [choice, made] of buttons) made.classList.toggle("lit", choice.message === message && !choice.fault);
}

/**
 * @param {Choice} choice
 * @param {number} index
 */
function choiceButton(choice, index) {
  const taken = same(choice.step, kept.steps[current]);
  const made = button("", () => enqueue(() => take(choice.step)));
  made.className = `choice${choice.fault ? " faulty" : ""}${taken ? " taken" : ""}`;
  if (index < 9) made.append(element("kbd", "", String(index + 1)));
  made.append(element("span", "", choice.text));
  if (choice.aside) made.append(element("small", choice.cut ? "" : "passes", choice.aside));
  if (taken) made.append(element("small", "", "(as in this run)"));
  made.setAttribute("aria-description", panes[0].run.names[choice.node] ?? "");
  made.toggleAttribute("disabled", choice.cut === true);
  for (const event of ["pointerenter", "focus"]) made.addEventListener(event, () => light(choice.message));
  for (const event of ["pointerleave", "blur"]) made.addEventListener(event, () => light(-1));
  return made;
}

/** Puts each choice on its node's card, the tick above the cards, and the faults below them. */
function showOffer() {
  const focused = document.activeElement?.matches(".choice:focus-visible"); // After a click, another arrow would light up.
  /** @type {(choice: Choice) => number} */
  const rank = (choice) => Number(choice.fault === true) * (panes[0].run.names.length + 1) + choice.node;
  const sorted = [...offer.choices].sort((a, b) => rank(a) - rank(b));
  buttons = new Map(sorted.map((choice, index) => [choice, choiceButton(choice, index)]));
  /** @type {(node: number, fault: boolean) => HTMLElement[]} */
  const at = (node, fault) => [...buttons].filter(([choice]) => choice.node === node && (choice.fault === true) === fault).map(([, made]) => made);

  byId("time").replaceChildren(...at(-1, false), ...(offer.time ? [element("span", "reason", offer.time)] : []));
  faults.replaceChildren(...(offer.budget ? [element("h2", "", "Faults ", element("small", "", offer.budget))] : []));
  panes[0].run.names.forEach((name, id) => {
    const card = byId("nodes").children[id];
    card.querySelector(".moves")?.remove();
    card.append(element("div", "moves", ...at(id, false)));
    if (at(id, true).length > 0) faults.append(element("div", "moves", element("b", "", name), ...at(id, true)));
  });
  faults.append(...(offer.faults ?? []).map((reason) => element("p", "reason", reason)));

  const ready = new Set(offer.flights.filter(({ obstacle }) => !obstacle && current === last()).map(({ message }) => message));
  for (const label of panes[0].section.querySelectorAll(".label.flying")) label.classList.toggle("ready", ready.has(messageOf(label)));
  byId("prompt").textContent = promptFor(ready.size > 0);
  if (focused) (/** @type {HTMLElement | null} */ (document.querySelector(".choice:enabled")) ?? byId("undo")).focus({ preventScroll: true });
}

/** @param {boolean} clickable Whether the diagram has a message that a click delivers. */
function promptFor(clickable) {
  if (active > 0) return "To choose a step, click a row of this run.";
  if (offer === nothing) return "No step can be chosen until the server answers.";
  if (offer.choices.length === 0) return "No step is possible. Undo, or go back to branch off.";
  if (current < last()) return `Branch off: choose another step ${current + 1}`;
  return `Choose step ${current + 1}${clickable ? ", or click a message" : ""}`;
}

/** @param {Element | null} part Of the diagram. */
const messageOf = (part) => Number(part?.getAttribute("data-message") ?? -1);

/**
 * The message in flight that an event is on, or -1. At an earlier step there is none, so that a click goes to a row.
 * @param {Event} event
 */
function flyingUnder(event) {
  const part = event.target instanceof Element ? event.target.closest(".flying[data-message]") : null;
  return active === 0 && current === last() && panes[0].section.contains(part) ? messageOf(part) : -1;
}

/**
 * @param {TraceStep[]} steps
 * @param {AbortSignal} signal
 */
async function showHints(steps, signal) {
  notify("Searching…");
  /** @type {{hints: Hint[], searched: string}} */
  const { hints, searched } = await call("hints", steps, signal);
  hints.forEach((hint, i) => buttons.get(offer.choices[i])?.append(element("small", `outlook ${hint.outlook}`, hint.text)));
  notify(searched);
}

/** Asks what can follow the step that is shown. The old choices stay until the answer comes, and take no step that it lacks. */
function askForOffer() {
  offering.abort();
  offering = new AbortController();
  const { signal } = offering;
  const steps = kept.steps.slice(0, current);
  offer = nothing;
  if (active > 0) return showOffer();
  offered = call("choices", steps, signal).then((answer) => {
    offer = answer;
    showOffer();
    if (hinting && offer.choices.length > 0) showHints(steps, signal).catch(complain);
  }).catch((error) => {
    complain(error);
    if (!signal.aborted) showOffer(); // The choices on the page may be those of another step.
  });
}

/** @type {Record<string, () => Promise<void> | void>} What each button of the panel does. */
const tools = {
  undo,
  redo,
  save: () => download(kept.file),
  restart: () => change(0, []),
  reopen: () => change(0, opening.steps),
  hints: () => {
    hinting = !hinting;
    byId("hints").setAttribute("aria-pressed", String(hinting));
    sought.hidden = !hinting;
    notify("");
    askForOffer();
  },
};

/**
 * Goes on with the run that the tab had before a reload.
 * @param {string} hash The address at the reload.
 */
async function resume(hash) {
  const before = stored(ownKey);
  const addressIsOwn = sessionStorage.getItem("shown") === ownKey; // Otherwise it names a step of another game's run.
  sessionStorage.setItem("shown", ownKey);
  if (before) {
    try {
      await draw(before, Infinity);
      if (addressIsOwn) followAddress(hash);
    } catch (error) {
      // The next step would overwrite the stored run.
      if (error instanceof Away) location.reload();
      else setAside();
    }
  }
  showStranded();
}

for (const [id, tool] of Object.entries(tools)) document.getElementById(id)?.addEventListener("click", () => enqueue(tool));
sought.addEventListener("change", askForOffer);
document.addEventListener("step", () => {
  notify("");
  byId("undo").setAttribute("aria-disabled", String(kept.done.length === 0));
  byId("redo").setAttribute("aria-disabled", String(kept.undone.length === 0));
  askForOffer();
});
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
  const tool = { u: tools.undo, r: tools.redo, s: tools.save, h: tools.hints }[event.key.toLowerCase()];
  if (tool) enqueue(tool);
  if (!/^[1-9]$/.test(event.key)) return;
  enqueue(() => {
    const choice = [...buttons.keys()][Number(event.key) - 1];
    return choice && take(choice.step);
  });
});
document.addEventListener("pointerdown", (event) => {
  if (!(event.target instanceof Element && event.target.closest(".choice, .flying"))) return;
  released = new Promise((resolve) => {
    for (const end of ["click", "pointercancel"]) window.addEventListener(end, () => resolve(), { once: true });
    setTimeout(resolve, 1000); // for a press that ends in no click
  });
});

byId("view").addEventListener("pointerover", (event) => light(flyingUnder(event)));
byId("view").addEventListener("click", (event) => {
  const message = flyingUnder(event);
  if (message < 0) return;
  event.preventDefault(); // which keeps the page from going to the row
  enqueue(() => {
    const flight = offer.flights.find((other) => other.message === message);
    return flight && take(flight.step);
  });
}, { capture: true });

const openedAt = location.hash;
enqueue(() => resume(openedAt));
