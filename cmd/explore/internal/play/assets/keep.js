
// This file keeps the run and the changes that made it. It follows the page's own script in one scope.

/**
 * @typedef {Record<string, string | number | boolean>} TraceStep A step as a trace file has it.
 * @typedef {{name: string, content: string}} TraceFile
 * @typedef {{game: string, command: string, steps: TraceStep[], file: TraceFile}} Opening
 *   The game is the algorithm and the scope, in words. The command starts its server again, at this address.
 * @typedef {{after: number, removed: TraceStep[], added: TraceStep[]}} Edit It replaces all that follows a step.
 * @typedef {Opening & {done: Edit[], undone: Edit[], touched: boolean}} Kept
 *   All that a reload must not lose. It has the run's file, so that the run can be saved with no server.
 */

/** @type {Opening} */
const opening = JSON.parse(byId("opening").textContent ?? "");
const keyPrefix = "played ";
/** Each game and opening has a key of its own, so that another at this address overwrites nothing. */
const ownKey = keyPrefix + JSON.stringify([opening.game, opening.steps]);

/** @returns {Kept} The opening, whose steps can be undone one at a time. */
const fresh = () => ({
  ...opening,
  done: opening.steps.map((step, after) => ({ after, removed: [], added: [step] })),
  undone: [],
  touched: false,
});

let kept = fresh();

/**
 * @param {string} key
 * @returns {Kept | null}
 */
const stored = (key) => JSON.parse(sessionStorage.getItem(key) ?? "null");

/** @param {Kept} next */
function keep(next) {
  kept = next;
  sessionStorage.setItem(ownKey, JSON.stringify(kept));
}

/** Moves the stored run out of the way, since the algorithm no longer takes it. */
function setAside() {
  sessionStorage.setItem(`${ownKey} ${Date.now()}`, sessionStorage.getItem(ownKey) ?? "");
  sessionStorage.removeItem(ownKey);
}

/** @param {TraceFile} file */
function download({ name, content }) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  byId("notice").textContent = `Sent to the browser's downloads as ${name}.`;
}

/**
 * @param {string} text
 * @param {() => void} act
 */
function button(text, act) {
  const made = element("button", "", text);
  made.addEventListener("click", act);
  return made;
}

/** Tells of the runs that were played in this tab, and that the present server cannot go on with. */
function showStranded() {
  const notes = Object.keys(sessionStorage).filter((key) => key.startsWith(keyPrefix) && key !== ownKey).flatMap((key) => {
    const old = stored(key);
    if (!old?.touched) return [];
    const why = key.startsWith(ownKey) ? ["The algorithm has changed, and no longer takes the run that you played here. "] :
      [`This address now serves another game. The tab still has your run of ${old.game}. To go on with it, stop the server, run this, and reload:`,
        element("code", "", old.command)];
    const forget = () => {
      sessionStorage.removeItem(key);
      showStranded();
    };
    return [element("p", "", ...why, button("Save that run", () => download(old.file)), " ", button("Forget it", forget))];
  });
  byId("stranded").replaceChildren(...notes);
}
