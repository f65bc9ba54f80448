// The hooks of OpenCode 1.
import { join } from "node:path";
import { LOOKING, asker, launcher, root, windowOf } from "./launcher.js";

export const server = async ({ client, directory }) => {
  const started = new Set();
  const compacting = new Set();
  const windows = new Map();
  const commands = new Map();
  const askCairn = asker(directory, windows);

  async function ask(...hook) {
    const reply = await askCairn(...hook);
    if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
    return reply;
  }

  return {
    async config(config) {
      config.mcp = { cairn: { type: "local", command: [...launcher, "mcp"] }, ...config.mcp };
      if (typeof config.permission !== "string") config.permission = { cairn_condense: "ask", ...config.permission };
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), join(root, "skills")] };
    },

    async "shell.env"({ sessionID }, output) {
      if (sessionID) output.env.OPENCODE_SESSION_ID = sessionID;
    },

    async "chat.params"({ sessionID, agent, model }) {
      if (agent !== "title") windows.set(sessionID, windowOf(model));
    },

    async "command.execute.before"({ command, sessionID, arguments: typed }) {
      commands.set(sessionID, `/${command} ${typed ?? ""}`.trim());
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      // OpenCode stores a command's template as if the user had typed it.
      const cairnCommand = commands.get(sessionID);
      commands.delete(sessionID);
      for (const part of cairnCommand ? parts : []) if (part.type === "text") part.metadata = { ...part.metadata, cairnCommand };
      compacting.delete(sessionID);
      const event = started.has(sessionID) ? "prompt" : "session-start";
      started.add(sessionID);
      const prompt = parts.find((part) => part.type === "text")?.text?.slice(0, 20000);
      const { context } = await ask(event, sessionID, { source: "startup", prompt });
      const last = parts.at(-1);
      if (context && last) parts.push({ id: `${last.id}c`, sessionID, messageID: message.id, type: "text", synthetic: true, text: context });
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (LOOKING.has(tool)) return;
      const reply = await ask("pre-tool", sessionID, { tool_name: tool, tool_input: args });
      if (reply.denial) throw new Error(reply.denial);
      if (args) Object.assign(args, reply.arguments);
    },

    async "tool.execute.after"({ tool, sessionID, args }, output) {
      if (LOOKING.has(tool)) return;
      const call = { tool_name: tool, tool_input: args, exit_code: output?.metadata?.exit };
      const { context } = await ask("tool", sessionID, { ...call, tool_response: tool === "bash" ? output?.output : "" });
      if (context && typeof output?.output === "string") output.output += `\n${context}`;
      else if (context) output?.content?.push({ type: "text", text: context });
    },

    async "experimental.session.compacting"({ sessionID }, output) {
      compacting.add(sessionID);
      const { context } = await ask("pre-compact", sessionID);
      if (context) output.context.push(context);
    },

    // The next text after that is the summary. What is added to it is in every later request.
    async "experimental.text.complete"({ sessionID }, output) {
      if (!output.text?.trim() || !compacting.delete(sessionID)) return;
      const { context } = await ask("session-start", sessionID, { source: "compact", summary: output.text });
      await ask("post-compact", sessionID, { trigger: "manual", summary: output.text });
      if (context) output.text += `\n\n${context}`;
    },

    async event({ event }) {
      if (event.type === "message.removed") started.delete(event.properties?.sessionID);
      if (event.type === "session.idle") await ask("stop", event.properties?.sessionID);
    },
  };
};
