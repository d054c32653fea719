// dda's extension for pi.

import { fileURLToPath } from "node:url";
import { ask, textOf } from "./bridge.js";

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Answer, Call, Moment } from "./bridge.js"
 */

// A subagent is another pi process, which finds its parent's process and session in here.
const LINEAGE = "DDA_PI_SESSION";

/**
 * Which spelling of a path pi opens depends on its version and on what exists, so each is judged.
 * @param {{ toolName: string, input: object }} event
 * @returns {Call}
 */
function callOf({ toolName, input }) {
  if (!("path" in input) || typeof input.path !== "string") {
    return { tool_name: toolName, tool_input: input };
  }
  const given = [input.path, input.path.replace(/^@/, "")];
  const spellings = given
    .map((it) => (it.startsWith("file://") ? fileURLToPath(it) : it))
    .flatMap((it) => [it, it.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ")])
    .flatMap((it) => [it, it.normalize("NFD"), it.replace(/ (?=[AP]M\.)/gi, "\u202f")])
    .flatMap((it) => [it, it.replaceAll("'", "\u2019")]);
  const glob = "glob" in input ? input.glob : undefined;
  const others = [...new Set(spellings)].filter((it) => it && it !== input.path);
  const respelt = others.map((path) => ({ path, glob }));
  return { tool_name: toolName, tool_input: { ...input, respelt } };
}

/**
 * @param {ExtensionAPI} pi
 * @returns {void}
 */
export default function (pi) {
  const [owner, inherited] = process.env[LINEAGE]?.split(" ") ?? [];
  const parent = owner === String(process.pid) ? undefined : inherited;
  let lastMessage = "";
  let again = false;

  /**
   * @param {ExtensionContext} context
   * @param {Moment} moment
   * @returns {Promise<Answer>}
   */
  async function tell(context, moment) {
    const session = context.sessionManager.getSessionId();
    process.env[LINEAGE] = `${process.pid} ${session}`;
    const place = { session_id: session, parent_session_id: parent, cwd: context.cwd };
    const answer = await ask("pi", place, moment);
    if (answer.line && context.hasUI) context.ui.notify(answer.line, "info");
    else if (answer.line) process.stderr.write(`${answer.line}\n`);
    return answer;
  }

  pi.on("before_agent_start", async (event, context) => {
    lastMessage = "";
    again = false;
    const text = event.messageType === "custom" ? "" : event.prompt;
    const { context: content } = await tell(context, { hook_event_name: "prompt", text });
    return content ? { message: { customType: "dda", content, display: true } } : undefined;
  });

  pi.on("tool_call", async (event, context) => {
    const { stop } = await tell(context, { hook_event_name: "before_tool", ...callOf(event) });
    return stop ? { block: true, reason: stop } : undefined;
  });

  pi.on("tool_result", async (event, context) => {
    const outcome = { succeeded: !event.isError, text: textOf(event.content) };
    await tell(context, { hook_event_name: "after_tool", ...callOf(event), ...outcome });
  });

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastMessage = textOf(message.content);
  });

  pi.on("agent_before_settle", async (event, context) => {
    if (event.outcome !== "completed") return undefined;
    const { stop } = await tell(context, { hook_event_name: "turn_end", again, text: lastMessage });
    if (!stop) return undefined;
    again = true;
    return {
      entries: [
        ...event.entries,
        { type: "custom_message", customType: "dda", content: stop, display: true },
      ],
      continue: true,
    };
  });
}
