// hookhail's plugin for OpenCode. `hookhail install --agent opencode` writes it anew, so do not edit it.
// It pipes events to `hookhail hook` and does what that replies. It never prints, as that would draw over
// the screen, and it does nothing if the program is gone.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

const PROGRAM = "hookhail";

const PIPED = /^(session\.(created|idle|error|deleted)|(permission|question)\.(asked|replied|rejected))$/;
/** A request's hook may wait for an answer from the phone, so later events wait for it only this long. */
const REQUEST_STORED_WITHIN_MS = 1500;
const HOOK_ENDS_WITHIN_MS = 30_000;

/**
 * @typedef {{ url: string, body: object }} Post
 * @typedef {{ refusal?: string, posts?: Post[] }} Reply
 * @typedef {Record<string, any>} Fields
 */

/** @param {{ client: any, directory: string }} context */
export const Hookhail = async ({ client, directory }) => {
  /** @type {Map<string, string>} The parent of each subagent's session. */
  const parents = new Map();
  /** @type {Map<string, Fields>} The model's latest message in each session's running turn. */
  const lastMessages = new Map();
  /** @type {Set<string>} */
  const roots = new Set();
  /** @type {Promise<unknown>} Hooks run one after another, so that they hear the events in order. */
  let queue = Promise.resolve();

  const program = () => (existsSync(PROGRAM) ? PROGRAM : "hookhail");

  /** @param {Post} request */
  const post = (request) => client._client.post({ ...request, headers: { "Content-Type": "application/json" } });

  /**
   * @param {Fields} event
   * @returns {Promise<Reply>}
   */
  async function runHook(event) {
    try {
      const timeout = event.type.endsWith(".asked") ? undefined : HOOK_ENDS_WITHIN_MS;
      const hook = spawn(program(), ["hook", "--agent", "opencode"], {
        cwd: directory,
        stdio: ["pipe", "pipe", "ignore"],
        windowsHide: true,
        timeout,
      });
      let output = "";
      hook.stdout.setEncoding("utf8").on("data", (text) => (output += text));
      hook.stdin.on("error", () => {}).end(JSON.stringify(event));
      await new Promise((resolve) => hook.on("close", resolve).on("error", resolve));
      /** @type {Reply} */
      const reply = JSON.parse(output || "{}");
      for (const request of reply.posts ?? []) post(request).catch(() => {});
      return reply;
    } catch {
      return {};
    }
  }

  /**
   * @param {string} type
   * @param {Fields} properties
   */
  function describe(type, properties) {
    let root = properties.sessionID;
    while (parents.has(root)) root = parents.get(root);
    if (root) roots.add(root);
    const last = type === "session.idle" ? lastMessages.get(properties.sessionID) : undefined;
    if (last) lastMessages.delete(properties.sessionID);
    return { type, root, properties, last };
  }

  /**
   * @param {string} type
   * @param {Fields} properties
   */
  function enqueue(type, properties) {
    const event = describe(type, properties);
    queue = queue.then(() => {
      const ended = runHook(event);
      if (!type.endsWith(".asked")) return ended;
      return Promise.race([ended, new Promise((resolve) => setTimeout(resolve, REQUEST_STORED_WITHIN_MS))]);
    });
  }

  /**
   * Keeps what later events leave out: whose subagent a session is, and how its turn has ended.
   * @param {string} type
   * @param {Fields} properties
   */
  function remember(type, { info, part }) {
    if (type.startsWith("session.") && info?.parentID) {
      parents.set(info.id, info.parentID);
    } else if (type === "message.updated" && info.role === "assistant") {
      const known = lastMessages.get(info.sessionID);
      const text = known?.id === info.id ? known?.text : undefined;
      lastMessages.set(info.sessionID, { id: info.id, agent: info.agent, finish: info.finish, error: info.error, text });
    } else if (type === "message.part.updated" && part.type === "text") {
      const known = lastMessages.get(part.sessionID);
      if (known && known.id === part.messageID) known.text = part.text;
    }
  }

  return {
    /** @param {{ event: { type: string, properties: Fields } }} input */
    event: async ({ event: { type, properties } }) => {
      remember(type, properties ?? {});
      if (PIPED.test(type)) enqueue(type, properties);
    },
    /** @type {(input: Fields, output: Fields) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message, parts }) => {
      lastMessages.delete(sessionID);
      const text = parts.find((/** @type {Fields} */ part) => part.type === "text")?.text;
      enqueue("chat.message", { sessionID, messageID: message.id, text });
    },
    /** @type {(input: Fields, output: Fields) => Promise<void>} */
    "tool.execute.before": async (input, { args }) => {
      const { refusal } = await runHook(describe("tool.execute.before", { ...input, args }));
      if (refusal) throw new Error(refusal);
    },
    /** @param {Fields} input */
    "tool.execute.after": async (input) => enqueue("tool.execute.after", input),
    dispose: async () => {
      for (const sessionID of [...roots]) enqueue("dispose", { sessionID });
      await queue;
    },
  };
};
