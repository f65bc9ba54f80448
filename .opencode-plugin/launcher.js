// Passes a hook to Cairn's launcher, and its reply back. If Cairn fails, the hook does nothing.
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
export const launcher = process.platform === "win32" ? ["cmd", "/d", "/c", join(root, "plugin", "cairn.cmd")] : [join(root, "plugin", "cairn")];

function run(event, payload) {
  return new Promise((resolve) => {
    const child = execFile(launcher[0], [...launcher.slice(1), "hook", event], { timeout: 10_000 }, (_, output) => resolve(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

// These change nothing, and no guard is about them.
export const LOOKING = new Set(["read", "glob", "grep", "list"]);

// How many tokens a request may have. Some models take less than their whole context as input.
export const windowOf = (model) => model?.limit?.input || model?.limit?.context;

// `windows` has each session's window.
export function asker(directory, windows) {
  return async (event, session, fields = {}) => {
    try {
      const payload = { session_id: session, host: "opencode", cwd: directory, window: windows.get(session), ...fields };
      const reply = JSON.parse((await run(event, payload)) || "{}");
      return { ...reply, notice: reply.notice || reply.systemMessage };
    } catch {
      return {};
    }
  };
}
