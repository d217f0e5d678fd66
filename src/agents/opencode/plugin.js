// hookhail's plugin for OpenCode. `hookhail install --agent opencode` writes it anew, so do not edit it.
// It pipes events to `hookhail hook` and does what that replies, and it submits what `hookhail listen` prints.
// It never prints, as that would draw over the screen, and it does nothing if the program is gone.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

const PROGRAM = "hookhail";

const PIPED = /^(session\.(created|idle|error|deleted)|(permission|question)\.(asked|replied|rejected))$/;
/** A request's hook may wait for an answer from the phone, so later events wait for it only this long. */
const REQUEST_STORED_WITHIN_MS = 1500;
const ENDS_WITHIN_MS = 30_000;

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{ url: string, body?: object }} Post
 * @typedef {(request: Post) => Promise<{ response: { ok: boolean, status: number } }>} Poster
 * @typedef {{ refusal?: string, posts?: Post[] }} Reply
 * @typedef {{ id: string, session: string, text?: string }} Instruction
 */

/**
 * How to prompt each session. A server has one plugin for each folder, and they share this and the listener.
 * @type {Map<string, { post: Poster, choices: Fields }>}
 */
const prompted = new Map();
/** @type {import("node:child_process").ChildProcess | undefined} */
let listener;

/**
 * @param {string[]} words
 * @param {import("node:child_process").SpawnOptions} options
 */
const start = (words, options) =>
  spawn(existsSync(PROGRAM) ? PROGRAM : "hookhail", words, {
    ...options,
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });

/**
 * Gives the program's output, or nothing if it cannot run.
 * @param {string[]} words
 * @param {object} input
 * @param {import("node:child_process").SpawnOptions} options
 * @returns {Promise<Reply>}
 */
async function run(words, input, options) {
  try {
    const child = start(words, options);
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
    await new Promise((resolve) => child.on("close", resolve).on("error", resolve));
    return JSON.parse(output || "{}");
  } catch {
    return {};
  }
}

function listen() {
  if (listener || process.argv.includes("run")) return;
  try {
    const child = start(["listen"], {});
    listener = child;
    const forget = () => (listener = undefined);
    child.on("close", forget).on("error", forget).unref();
    createInterface({ input: child.stdout }).on("line", (line) => void carryOut(JSON.parse(line)));
  } catch {
    // With no listener, alerts offer no reply.
  }
}

/** @param {Instruction} instruction */
async function carryOut({ id, session, text }) {
  const known = prompted.get(session);
  let report = { outcome: "cleared", reason: "" };
  if (known) {
    // Without the last prompt's agent and model, a reply would take the session out of Plan mode.
    const body = { ...known.choices, parts: [{ type: "text", text }] };
    const request =
      text === undefined ? { url: `/session/${session}/abort` } : { url: `/session/${session}/prompt_async`, body };
    report = await known.post(request).then(
      ({ response }) => ({ outcome: response.ok ? "done" : "failed", reason: `status ${response.status}` }),
      (error) => ({ outcome: "failed", reason: String(error) }),
    );
  }
  await run(["listen", "--report"], { id, session, ...report }, { timeout: ENDS_WITHIN_MS });
}

/** @param {{ client: any, directory: string }} context */
export const Hookhail = async ({ client, directory }) => {
  /** @type {Map<string, string>} The parent of each subagent's session. */
  const parents = new Map();
  /** @type {Map<string, Fields>} The model's latest message in each session's running turn. */
  const lastMessages = new Map();
  /** @type {Map<string, Fields>} The calls that have not ended, as a request gives only its call's id. */
  const calls = new Map();
  /** @type {Set<string>} */
  const roots = new Set();
  /** @type {Promise<unknown>} Hooks run one after another, so that they hear the events in order. */
  let queue = Promise.resolve();

  /** @type {Poster} */
  const post = (request) => client._client.post({ ...request, headers: { "Content-Type": "application/json" } });

  /** @param {Fields} event */
  async function runHook(event) {
    const timeout = event.type.endsWith(".asked") ? undefined : ENDS_WITHIN_MS;
    const reply = await run(["hook", "--agent", "opencode"], event, { cwd: directory, timeout });
    for (const request of reply.posts ?? []) post(request).catch(() => {});
    return reply;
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
    return { type, root, properties, last, call: calls.get(properties.tool?.callID) };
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
    } else if (type === "message.updated" && info?.role === "assistant") {
      const { id, agent, finish, error, sessionID } = info;
      const known = lastMessages.get(sessionID);
      lastMessages.set(sessionID, { id, agent, finish, error, text: known?.id === id ? known?.text : undefined });
    } else if (type === "message.part.updated" && part?.type === "text") {
      const known = lastMessages.get(part.sessionID);
      if (known && known.id === part.messageID) known.text = part.text;
    } else if (type === "message.part.updated" && ["completed", "error"].includes(part?.state?.status)) {
      calls.delete(part.callID);
    }
  }

  listen();
  return {
    /** @param {{ event: { type: string, properties: Fields } }} input */
    event: async ({ event: { type, properties } }) => {
      remember(type, properties ?? {});
      if (PIPED.test(type)) enqueue(type, properties);
    },
    /** @type {(input: Fields, output: Fields) => Promise<void>} */
    "chat.message": async ({ sessionID, variant }, { message, parts }) => {
      listen();
      prompted.set(sessionID, { post, choices: { agent: message.agent, model: message.model, variant } });
      lastMessages.delete(sessionID);
      const text = parts.find((/** @type {Fields} */ part) => part.type === "text")?.text;
      enqueue("chat.message", { sessionID, messageID: message.id, text });
    },
    /** @type {(input: Fields, output: Fields) => Promise<void>} */
    "tool.execute.before": async (input, { args }) => {
      calls.set(input.callID, { ...input, args });
      const { refusal } = await runHook(describe("tool.execute.before", { ...input, args }));
      if (refusal) throw new Error(refusal);
    },
    /** @param {Fields} input */
    "tool.execute.after": async (input) => enqueue("tool.execute.after", input),
    dispose: async () => {
      for (const sessionID of [...roots]) {
        prompted.delete(sessionID);
        enqueue("dispose", { sessionID });
      }
      if (prompted.size === 0) listener?.kill();
      await queue;
    },
  };
};
