// Pi's four tools, with every effect carried out by the harness, inside the agent's workspace and sandbox.

// Later releases still answer to this name, and 0.73.1 knows no other.
import * as agent from "@mariozechner/pi-coding-agent";

// In RPC mode a question to the user is a line on stdout, and the answer is a line on stdin.
async function ask(context, request) {
  const answer = JSON.parse(await context.ui.input(JSON.stringify(request)));
  if (answer.failed) throw new Error(answer.text);
  return answer.text;
}

function fileOperations(context) {
  return {
    readFile: async (path) => Buffer.from(await ask(context, { step: "read", path })),
    writeFile: (path, content) => ask(context, { step: "write", path, content }),
    // Reading and writing check the path and make its folders.
    access: async () => {},
    mkdir: async () => {},
  };
}

function shellTool() {
  return {
    ...agent.createBashToolDefinition("/"),
    description: "Execute a bash command in your clone. Returns stdout and stderr. There is no network.",
    async execute(call, { command }, _signal, _onUpdate, context) {
      return { content: [{ type: "text", text: await ask(context, { step: "bash", call, command }) }] };
    },
  };
}

function fileTool(define) {
  return {
    ...define("/"),
    async execute(call, parameters, signal, onUpdate, context) {
      const folder = await ask(context, { step: "folder" });
      // Pi expands `~` itself.
      process.env.HOME = `${folder}/..`;
      const tool = define(folder, { operations: fileOperations(context) });
      // From 0.85 a tool prefers its context's folder to the one that it was defined with.
      const inFolder = Object.create(context, { cwd: { value: folder } });
      const result = await tool.execute(call, parameters, signal, onUpdate, inFolder).catch((error) => error);
      const failed = result instanceof Error;
      const output = failed ? `Error: ${result.message}` : result.content.map((part) => part.text).join("\n");
      const text = await ask(context, { step: "finished", call, output, failed });
      return { content: [{ type: "text", text }], details: result.details };
    },
  };
}

export default function (pi) {
  const files = [agent.createReadToolDefinition, agent.createEditToolDefinition, agent.createWriteToolDefinition];
  for (const tool of [shellTool(), ...files.map(fileTool)]) {
    // One at a time, so that the order of events does not depend on chance.
    pi.registerTool({ ...tool, executionMode: "sequential" });
  }
}
