// dda's plugin for the DeepSeek Harness. It imports only types from the harness, so it loads from
// any folder.

import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { ask, dda, textOf } from "./bridge.js";

/**
 * @import { Context } from "@deepseek-ai/cordis"
 * @import { Agent } from "@deepseek-ai/dsh-agent"
 * @import { Session, UserMessage } from "@deepseek-ai/dsh-session"
 * @import { ToolExecution, ToolExecutionResult } from "@deepseek-ai/dsh-tools"
 * @import { Answer, Call, Moment } from "./bridge.js"
 */

export const name = "dda";
export const inject = ["tools"];

/**
 * @param {Agent | undefined} agent
 * @returns {string}
 */
function folderOf(agent) {
  return agent?.session.header.cwd ?? process.cwd();
}

/**
 * @param {Agent} agent
 * @param {Moment} moment
 * @returns {Promise<Answer>}
 */
async function tell(agent, moment) {
  const { id, parentSession, origin } = agent.session.header;
  const parent = origin === "subagent" ? parentSession : undefined;
  const place = { session_id: id, parent_session_id: parent, cwd: folderOf(agent) };
  const answer = await ask("dsh", place, moment);
  if (answer.line) process.stderr.write(`${answer.line}\n`);
  return answer;
}

/**
 * A message that the harness records and shows as dda's, and not as the user's.
 * @param {string} text
 * @returns {UserMessage}
 */
function notice(text) {
  return {
    id: /** @type {UserMessage["id"]} */ (randomUUID()),
    role: "user",
    content: [{ type: "text", text }],
    source: { kind: "plugin", plugin: name, form: "notice", summary: "A notice from dda" },
  };
}

/**
 * @param {ToolExecution} execution
 * @returns {Call}
 */
function callOf(execution) {
  return { tool_name: execution.name, tool_input: execution.arguments };
}

/**
 * To the harness, a command that failed or went to the background is no error.
 * @param {ToolExecution} execution
 * @param {ToolExecutionResult} result
 * @returns {boolean}
 */
function hasSucceeded(execution, { isError, value }) {
  if (isError || !["bash", "pwsh"].includes(execution.name)) return !isError;
  // The persistent shell gives only text, and notes in brackets whatever did not end well.
  if (typeof value === "string")
    return !/\[(exit code|shell |Command timed out)|^Your command timed out/.test(value);
  const ending = /** @type {{ exitCode?: number | null, timedOut?: boolean }} */ (value);
  return ending.exitCode === 0 && !ending.timedOut;
}

/**
 * @param {Context} context
 * @returns {void}
 */
export function apply(context) {
  /** @type {WeakMap<Session, string>} */
  const lastMessages = new WeakMap();
  /** @type {WeakSet<Session>} */
  const noticed = new WeakSet();

  context.on("session/event", (session, event) => {
    if (event.type === "assistant/message") {
      lastMessages.set(session, textOf(event.data.message.content));
    } else if (event.type === "turn/start") {
      lastMessages.delete(session);
      noticed.delete(session);
    }
  });

  context.on("agent/pre-step", async ({ agent, messages }, next) => {
    const decision = await next();
    const prompts = messages.filter((message) => message.source.kind === "user");
    if (decision.kind !== "enter" || prompts.length === 0) return decision;
    const text = textOf(prompts.flatMap((prompt) => prompt.content));
    const answer = await tell(agent, { hook_event_name: "prompt", text });
    if (!answer.context) return decision;
    return { ...decision, messages: [...decision.messages, notice(answer.context)] };
  });

  // First in line, since a listener that allows a call need not ask the next.
  context.on(
    "tools/pre-execute",
    async (execution, next) => {
      if (!execution.agent) return next();
      const { stop } = await tell(execution.agent, {
        hook_event_name: "before_tool",
        ...callOf(execution),
      });
      return stop ? { kind: "deny", reason: stop } : next();
    },
    { prepend: true },
  );

  // Unlike `tools/post-execute`, this is not reached by a call that was refused.
  context.on("tools/execute", async (execution, next) => {
    const result = await next();
    if (execution.agent) {
      const outcome = { succeeded: hasSucceeded(execution, result), text: textOf(result.content) };
      await tell(execution.agent, {
        hook_event_name: "after_tool",
        ...callOf(execution),
        ...outcome,
      });
    }
    return result;
  });

  context.on("agent/turn-stopping", async ({ agent }) => {
    const text = lastMessages.get(agent.session) ?? "";
    const again = noticed.has(agent.session);
    const { stop } = await tell(agent, { hook_event_name: "turn_end", again, text });
    if (!stop) return;
    noticed.add(agent.session);
    agent.steer(notice(stop));
  });

  context.tools.register({
    name: "dda_audit",
    description:
      "List the claims made about a dda analysis, each with its evidence or what it lacks.",
    parameters: {
      type: "object",
      properties: {
        workdir: {
          type: "string",
          description: "The folder of the analysis, if not the current one.",
        },
      },
    },
    output: {
      schema: { type: "string" },
      render: (_, value) => [{ type: "text", text: String(value) }],
    },
    execute(input, { agent }) {
      const { workdir = "." } = /** @type {{ workdir?: string }} */ (input);
      return dda(["audit", "--json", "--workdir", resolve(folderOf(agent), workdir)]);
    },
  });
}
