// Passes OpenCode's hooks to Cairn's launcher, and its replies back. If Cairn fails, the hook does nothing.
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const launcher = process.platform === "win32" ? ["cmd", "/d", "/c", join(root, "plugin", "cairn.cmd")] : [join(root, "plugin", "cairn")];

function run(event, payload) {
  return new Promise((resolve) => {
    const child = execFile(launcher[0], [...launcher.slice(1), "hook", event], { timeout: 10_000 }, (_, output) => resolve(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

export const Cairn = async ({ client, directory }) => {
  const started = new Set();
  const compacting = new Set();
  const windows = new Map();
  const commands = new Map();

  async function ask(event, session, fields = {}) {
    try {
      const payload = { session_id: session, host: "opencode", cwd: directory, window: windows.get(session), ...fields };
      const reply = JSON.parse((await run(event, payload)) || "{}");
      if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
      return reply;
    } catch {
      return {};
    }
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
      if (agent !== "title") windows.set(sessionID, model?.limit?.context);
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
      const { context } = await ask(event, sessionID, { source: "startup" });
      const last = parts.at(-1);
      if (context && last) parts.push({ id: `${last.id}c`, sessionID, messageID: message.id, type: "text", synthetic: true, text: context });
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const reply = await ask("pre-tool", sessionID, { tool_name: tool, tool_input: args });
      if (reply.denial) throw new Error(reply.denial);
      if (args) Object.assign(args, reply.arguments);
    },

    async "tool.execute.after"({ tool, sessionID, args }, output) {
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
