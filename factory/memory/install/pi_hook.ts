// Written by `factory memory install --hook`, which rewrites it. `--no-hook` removes it.
import { spawnSync } from "node:child_process";

const [program, ...words] = __COMMAND__;

export default function (pi) {
  let session;

  function learn() {
    process.off("exit", learn);
    if (!session) return;
    const input = JSON.stringify({ transcript_path: session });
    session = undefined;
    const { error, status, stderr } = spawnSync(program, words, { input, encoding: "utf8" });
    if (error || status) console.error(error ? `factory: ${error.message}` : stderr.trimEnd());
  }

  pi.on("agent_start", (_event, context) => {
    session = context.sessionManager.getSessionFile();
    // Older releases of Pi leave print mode with no event.
    process.off("exit", learn).on("exit", learn);
  });
  for (const event of ["session_shutdown", "session_switch", "session_fork"]) pi.on(event, learn);
}
