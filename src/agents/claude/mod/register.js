// hookhail's mod for Claude Code. `hookhail install` writes it, and `hookhail uninstall` removes it.
// It is only a pipe: `hookhail listen` prints each reply that it has checked, and this submits it.

/** Where hookhail is. The later ones are for a container that shares this folder. */
const PROGRAMS = ["hookhail"];

/**
 * @typedef {{id: string, session: string, text?: string, stop?: boolean}} Instruction
 * @typedef {{outcome: "done" | "cleared" | "failed", reason?: string}} Report
 * @typedef {{
 *   session: {id(): Promise<string>},
 *   prompt: {submit(prompt: {text: string, asUser: boolean}): Promise<{drop?: string}>},
 *   turn: {abort(turn: {turnId: string}): Promise<unknown>},
 *   process: {
 *     spawn(options: {argv: string[]}): AsyncIterable<{stream?: string, text?: string}>,
 *     run(argv: string[], options: {stdin: string}): Promise<unknown>,
 *   },
 * }} Api
 * @typedef {{turnId: string, agentId?: string, isInteractive: boolean}} Event
 * @typedef {($: Api, event: Event, next: (event: Event) => Promise<unknown>) => Promise<unknown>} Handler
 */

/** The main agent's latest turn. */
let turnId = "";

/** @param {(name: string, handler: Handler) => void} on */
export function register(on) {
  on("turn.start", async ($, event, next) => {
    if (event.agentId === undefined) turnId = event.turnId;
    return await next(event);
  });
  on("session.start", async ($, event, next) => {
    if (event.isInteractive) void listen($);
    return await next(event);
  });
}

/** @param {Api} $ */
async function listen($) {
  for (const program of PROGRAMS) {
    let unfinished = "";
    try {
      for await (const chunk of $.process.spawn({ argv: [program, "listen"] })) {
        if (chunk.stream === "stderr") continue;
        const lines = (unfinished + (chunk.text ?? "")).split("\n");
        unfinished = lines.pop() ?? "";
        // A prompt that is queued resolves only when its turn starts, and must not hold up a later stop.
        for (const line of lines) void carryOut($, program, JSON.parse(line));
      }
    } catch {
      // The program is not there. With no listener, alerts offer no reply, and `hookhail doctor` says why.
    }
  }
}

/**
 * @param {Api} $
 * @param {string} program
 * @param {Instruction} instruction
 */
async function carryOut($, program, instruction) {
  /** @type {Report} */
  let report = { outcome: "done" };
  try {
    if (instruction.session !== (await $.session.id())) {
      report = { outcome: "cleared" };
    } else if (instruction.text === undefined) {
      await $.turn.abort({ turnId });
    } else {
      const result = await $.prompt.submit({ text: instruction.text, asUser: true });
      if (result.drop !== undefined) report = { outcome: "failed", reason: String(result.drop) };
    }
  } catch (error) {
    report = { outcome: "failed", reason: String(error) };
  }
  const stdin = JSON.stringify({ id: instruction.id, session: instruction.session, ...report });
  await $.process.run([program, "listen", "--report"], { stdin }).catch(() => {});
}
