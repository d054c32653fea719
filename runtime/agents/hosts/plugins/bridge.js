// Asks dda about what an agent does. The plugins decide nothing themselves.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * @typedef {{ session_id: string, parent_session_id?: string | undefined, cwd: string }} Place
 * @typedef {{ tool_name: string, tool_input: unknown }} Call
 * @typedef {{ hook_event_name: "prompt", text: string }
 *   | { hook_event_name: "before_tool" } & Call
 *   | { hook_event_name: "after_tool", succeeded: boolean, text: string } & Call
 *   | { hook_event_name: "turn_end", again: boolean, text: string }} Moment
 * @typedef {{ stop: string | null, context: string | null, line: string | null }} Answer
 */

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 64 << 20;

/**
 * The sessions that were bound when dda last answered.
 * @type {Set<string | undefined>}
 */
const bound = new Set();

/**
 * Gives dda's stdout, whatever its exit code, and fails if there is none.
 * @param {string[]} words
 * @param {string} input
 * @returns {Promise<string>}
 */
export function dda(words, input = "") {
  return new Promise((resolve, reject) => {
    /** @type {{ dda: string }} */
    const manifest = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
    const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    const child = execFile(manifest.dda, words, limits, (error, stdout) =>
      stdout ? resolve(stdout) : reject(error ?? new Error("it printed nothing")),
    );
    // dda stops reading a payload that is too long, and says so in its answer.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input);
  });
}

/**
 * Without an answer, a bound session's tool call is refused, and any other only warned of.
 * @param {"pi" | "dsh"} host
 * @param {Place} place
 * @param {Moment} moment
 * @returns {Promise<Answer>}
 */
export async function ask(host, place, moment) {
  try {
    /** @type {Answer & { bound: boolean | null }} */
    const answer = JSON.parse(await dda(["hook", host], JSON.stringify({ ...place, ...moment })));
    if (answer.stop === undefined) throw new Error("its output is no answer");
    if (answer.bound) bound.add(place.session_id);
    else if (answer.bound === false) bound.delete(place.session_id);
    return answer;
  } catch (error) {
    const text = `[dda, not the user] dda did not answer: ${error}\nfix: a person should run \`dda install ${host} --write\``;
    const isBound = bound.has(place.session_id) || bound.has(place.parent_session_id);
    const refuses = isBound && moment.hook_event_name === "before_tool";
    return { stop: refuses ? text : null, context: null, line: refuses ? null : text };
  }
}

/**
 * @param {readonly { type: string, text?: string }[]} blocks
 * @returns {string}
 */
export function textOf(blocks) {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}
