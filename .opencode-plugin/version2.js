// The hooks of OpenCode 2. One that throws would lose the prompt or fail the turn, so only a guard does.
import { readFileSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { LOOKING, asker, launcher, root, windowOf } from "./launcher.js";

const text = (text) => ({ type: "text", text });
const safely = (hook) => (event) => hook(event).catch(() => {});

export async function setup(host) {
  if (!host.session?.hook) return; // version 1
  const { session, tool } = host;
  const started = new Set();
  const windows = new Map();
  const compacting = new Map(); // by session, the id of its compaction before the one that was asked for
  const restarts = new Map(); // by session, the promise of what follows its compaction
  const ask = asker(host.location.directory, windows);

  // There is no toast, but the user is shown a message's description.
  async function say(sessionID, { context, notice }) {
    const text = context || "(The user was shown a notice.)";
    if (context || notice) await session.synthetic({ sessionID, text, description: notice || "Cairn", resume: false });
  }

  async function endTurn(sessionID) {
    await say(sessionID, await ask("stop", sessionID));
  }

  async function lastCompaction(sessionID) {
    const [first] = await session.context({ sessionID });
    return first?.type === "compaction" ? first : undefined;
  }

  async function restart(sessionID) {
    const found = compacting.has(sessionID) && (await lastCompaction(sessionID));
    if (!found || !compacting.has(sessionID) || found.id === compacting.get(sessionID)) return;
    compacting.delete(sessionID);
    restarts.set(sessionID, afterCompaction(sessionID, found));
  }

  async function afterCompaction(sessionID, { summary, reason }) {
    const { context } = await ask("session-start", sessionID, { source: "compact", summary });
    const { notice } = await ask("post-compact", sessionID, { trigger: reason === "manual" ? "manual" : "auto", summary });
    await say(sessionID, { context, notice: reason === "manual" && notice }).catch(() => {});
    return context;
  }

  await host.mcp.transform((servers) => servers.set("cairn", { type: "local", command: [...launcher, "mcp"], codemode: false }));
  await host.skill.transform((skills) => ownSkills().forEach((skill) => skills.add(skill)));
  await host.permission.hook("evaluate", (call) => {
    if (call.action === "cairn_condense" && call.effect === "allow") call.effect = "ask";
  });

  await session.hook("prompt", safely(async (event) => {
    const { sessionID, prompt } = event;
    await restart(sessionID);
    await restarts.get(sessionID);
    const cairnCommand = commandOf(prompt.text, host.location.directory);
    if (cairnCommand) event.metadata = { ...event.metadata, cairnCommand };
    const name = started.has(sessionID) ? "prompt" : "session-start";
    started.add(sessionID);
    await say(sessionID, await ask(name, sessionID, { source: "startup", prompt: prompt.text.slice(0, 20000) }));
    if (name === "session-start") await serverConnected(host);
  }));

  await session.hook("compaction", safely(async ({ sessionID, system }) => {
    compacting.set(sessionID, (await lastCompaction(sessionID))?.id);
    const { context } = await ask("pre-compact", sessionID);
    if (context) system.push(text(context));
  }));

  // What is stored from here arrives one request late, so until then it is added to each.
  await session.hook("context", safely(async ({ sessionID, model, messages }) => {
    const { data: models } = await host.model.list();
    windows.set(sessionID, windowOf(models.find(({ id, providerID }) => id === model.id && providerID === model.providerID)));
    await restart(sessionID);
    const context = await restarts.get(sessionID);
    if (context && !messages.some(({ content }) => content.some?.((part) => part.text?.includes(context)))) {
      messages.splice(1, 0, { role: "user", content: [text(context)] });
    } else restarts.delete(sessionID);
  }));

  await session.hook("experimental.idle", safely(({ sessionID }) => endTurn(sessionID)));

  await tool.hook("execute.before", async (call) => {
    if (LOOKING.has(call.tool)) return;
    const reply = await ask("pre-tool", call.sessionID, { tool_name: call.tool, tool_input: call.input });
    if (reply.denial) throw new Error(reply.denial);
    if (reply.arguments) call.input = { ...call.input, ...reply.arguments };
  });

  await tool.hook("execute.after", safely(async (call) => {
    if (LOOKING.has(call.tool) || call.status !== "completed") return;
    const { content = [], metadata } = call.result;
    const outcome = { exit_code: metadata?.exit, tool_response: call.tool === "shell" ? content[0]?.text : "" };
    const { context, notice } = await ask("tool", call.sessionID, { tool_name: call.tool, tool_input: call.input, ...outcome });
    if (context) call.result = { ...call.result, content: [...content, text(context)] };
    await say(call.sessionID, { notice });
  }));

  // Some events reach the copies of this plugin in other folders too.
  const onEvent = safely(async ({ type, data }) => {
    if (type === "session.compaction.ended") await restart(data.sessionID);
    else if (type.startsWith("session.revert.")) started.delete(data.sessionID);
    else if (/^session\.execution\.(failed|interrupted)$/.test(type) && started.has(data.sessionID)) await endTurn(data.sessionID);
  });
  safely(async () => {
    for await (const event of host.event.subscribe()) onEvent(event);
  })();
}

// A folder's first request would otherwise go out without Cairn's tools.
async function serverConnected(host) {
  for (let tries = 0; tries < 40; tries++) {
    const status = (await host.mcp.list()).data.find(({ name }) => name === "cairn")?.status?.status;
    if (status !== "pending") return;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

function withoutFrontMatter(path) {
  return readFileSync(path, "utf8").replace(/^\uFEFF?---\r?\n[^]*?\n---/, "").trim();
}

function ownSkills() {
  return readdirSync(join(root, "skills")).map((id) => {
    const path = join(root, "skills", id, "SKILL.md");
    const description = readFileSync(path, "utf8").match(/^description: (.*)/m)[1];
    return { id, name: id, description, path, content: withoutFrontMatter(path) };
  });
}

// A command's template is stored as if the user had typed it, and only its words tell it apart.
function commandOf(prompt, directory) {
  const settings = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
  for (const folder of [join(directory, ".opencode"), settings].flatMap((top) => [join(top, "command"), join(top, "commands")])) {
    try {
      for (const name of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".md"))) {
        const [opening, ...later] = withoutFrontMatter(join(folder, name)).split(/\$ARGUMENTS|\$\d|!`[^`]*`/);
        if (![opening, ...later].some((piece) => piece.trim().length > 10) || !prompt.startsWith(opening)) continue;
        if (!later.every((piece) => prompt.includes(piece.trim()))) continue;
        return `/${basename(name, ".md")} ${later.length ? "" : prompt.slice(opening.length).trim()}`.trim();
      }
    } catch {} // there is no such folder
  }
}
