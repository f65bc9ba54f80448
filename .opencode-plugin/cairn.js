// One plugin for both versions of OpenCode. The first calls `server`, and both call `setup`.
import { server } from "./version1.js";
import { setup } from "./version2.js";

export default { id: "cairn", server, setup };
