import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { McpToolSource } from "wayform/mcp";
import { bot, MODES, messagesOf } from "../support/bot.js";
import { calling, offeredIn, resultsOf, spy } from "./support.js";

const published = (name) =>
  createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}.mjs`, import.meta.url));
const node = (...args) => ({ command: process.execPath, args, stderr: "ignore" });
const folder = realpathSync(mkdtempSync(join(tmpdir(), "wayform-mcp-")));
afterAll(() => rmSync(folder, { recursive: true }));

function source(options) {
  const opened = new McpToolSource({ connectTimeoutMs: 60_000, ...options });
  onTestFinished(() => opened.close());
  return opened;
}

function withTools(tools, mode) {
  const warnings = [];
  const logger = { warn: (_, { error }) => warnings.push(error.message), error() {} };
  return { warnings, ...bot({ tools, logger }, mode) };
}

describe.each(MODES)("the published filesystem server, through %s", (mode) => {
  it("reads freely, writes once approved, and reports errors", async () => {
    const allow = ["read_text_file", "write_file"];
    const files = source({ ...node(published("filesystem"), folder), allow, prefix: "fs", approval: "writes" });
    const { say } = withTools([files], mode);
    const [menu, order] = [join(folder, "menu.txt"), join(folder, `${mode}.txt`)];
    writeFileSync(menu, "Soupe à l'oignon");
    const read = (path) => ["fs_read_text_file", { path }];
    const first = await say(
      "Menu?",
      calling(read(menu), read(order), read(7), ["fs_list_directory", { path: folder }]),
    );
    expect(offeredIn(first.requests[0])).toEqual(["fs_read_text_file", "fs_write_file"]);
    expect(first.toolCalls).toMatchObject([
      { result: "Soupe à l'oignon", isError: false },
      { result: expect.stringContaining("ENOENT"), isError: true },
      { result: expect.stringContaining("must be string"), isError: true },
      { result: expect.stringContaining("There is no tool"), isError: true },
    ]);
    const { approvals } = await say("Order it", calling(["fs_write_file", { path: order, content: "Soup" }]));
    expect(existsSync(order)).toBe(false);
    await say({ approval: { id: approvals[0].id, approved: true } });
    expect(readFileSync(order, "utf8")).toBe("Soup");
  });
});

describe("the published everything server", () => {
  it("joins its instructions to the prompt, and has its other content named", async () => {
    const { say, warnings } = withTools([source(node(published("everything"), "stdio"))]);
    const calls = calling(
      ["get-sum", { a: 2, b: 3 }],
      "get-tiny-image",
      ["get-resource-links", { count: 1 }],
      "get-resource-reference",
    );
    const turn = await say("Show me", calls);
    expect(turn.requests[0].system).toContain("Everything Server");
    expect(resultsOf(turn)).toEqual([
      expect.stringContaining("is 5"),
      expect.stringContaining("[image image/png, not shown]"),
      expect.stringMatching(/\[link: .* demo:/),
      expect.stringMatching(/\[resource: demo:.*\]\n./),
    ]);
    expect(warnings).toEqual([]);
  });

  async function listening(port = 0) {
    const child = fork(fixture("everything-over-http"), [String(port)], { stdio: "ignore", execArgv: [] });
    const exited = once(child, "exit");
    const stop = () => child.kill() && exited;
    onTestFinished(stop);
    return { port: (await once(child, "message"))[0], stop };
  }

  it("works over Streamable HTTP, and again after a restart", async () => {
    const { port, stop } = await listening();
    const url = `http://127.0.0.1:${port}/mcp?key=hidden`;
    const refusal = await source({ url })
      .listTools()
      .catch((error) => error);
    expect(refusal.message).toMatch(/"http:\/\/127.0.0.1:\d+" is unavailable/);
    expect(refusal.message).not.toContain("hidden");
    const { say } = withTools([source({ url, headers: { authorization: "Bearer test" }, allow: ["echo"] })]);
    const echo = calling(["echo", { message: "héllo" }]);
    expect(resultsOf(await say("Echo", echo))).toEqual(["Echo: héllo"]);
    await stop();
    await listening(port);
    expect(resultsOf(await say("Echo", echo, echo)).at(-1)).toBe("Echo: héllo");
  }, 120_000);
});

describe("an MCP source", () => {
  const lab = (options) => source({ ...node(fixture("lab-server")), ...options });

  it.each(MODES)("offers a tool that a tool has added in the next round, through %s", async (mode) => {
    const turn = await withTools([lab()], mode).say("Go", calling("unlock"), calling("peek"));
    expect(resultsOf(turn)).toEqual(["Unlocked.", "42"]);
    expect(turn.requests.map((request) => offeredIn(request).includes("peek"))).toEqual([false, true, true]);
    // Nothing that was signed against the old list is sent back.
    expect(turn.requests[1].messages.filter(({ toolCalls }) => toolCalls)).toEqual([]);
    expect(messagesOf(turn.requests[1])).toContain("Unlocked.");
  });

  it("makes names portable and keeps them apart", async () => {
    const tools = lab({ allow: ["notes.find", "notes_find", "2fa", "x".repeat(70), "numbers"] });
    const ids = (await tools.listTools()).tools.map(({ id }) => id);
    expect(ids).toEqual([
      expect.stringMatching(/^notes_find_\w{8}$/),
      "notes_find",
      "_2fa",
      expect.stringMatching(/^\w{64}$/),
      "numbers",
    ]);
    const turn = await withTools([tools]).say("Go", calling(...ids));
    expect(resultsOf(turn)).toEqual(["notes.find", "notes_find", "2fa", "x".repeat(70), '{"sum":3}']);
  });

  it("gives way to the agent's own tool of the same name, with a warning", async () => {
    const { say, warnings } = withTools([lab({ allow: ["pid"] }), spy("pid"), lab({ allow: ["pid"], prefix: "lab" })]);
    expect(resultsOf(await say("Go", calling("pid", "lab_pid")))).toEqual(["done", expect.stringMatching(/^\d+$/)]);
    expect(warnings[0]).toContain("Set a `prefix`");
  });

  it("takes a tool for a write unless the server or the app says otherwise", async () => {
    const overrides = { numbers: { readOnly: true }, die: { approval: false } };
    const tools = lab({ allow: ["pid", "key", "die", "numbers"], approval: "writes", overrides, instructions: false });
    expect(await tools.listTools()).toEqual({
      tools: [
        { id: "pid", readOnly: true, approval: false },
        { id: "key", readOnly: false, approval: true },
        { id: "die", readOnly: false, approval: false },
        { id: "numbers", readOnly: true, approval: false },
      ].map((tool) => expect.objectContaining(tool)),
    });
  });

  it("hands the server a key for each write, and outlasts a call that hangs", async () => {
    const { say } = withTools([lab({ overrides: { hang: { timeoutMs: 20 } } })]);
    const [before, one, two, hung, after] = resultsOf(await say("Go", calling("pid", "key", "key", "hang", "pid")));
    expect(one).toMatch(/^[\w-]{36}$/);
    expect(two).not.toBe(one);
    expect(hung).toContain("timed out");
    expect(after).toBe(before);
  });

  it("starts a server again that died in a call or between turns, and ends it on close", async () => {
    const tools = lab();
    const { say } = withTools([tools]);
    const turn = await say("Go", calling("pid"), calling("die"), calling("pid"));
    expect(turn.toolCalls.map(({ isError }) => isError)).toEqual([false, true, false]);
    const [first, , second] = resultsOf(turn);
    const gone = (pid) => vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow(), 20_000);
    process.kill(Number(second));
    await gone(second);
    const [third] = resultsOf(await say("Again", calling("pid")));
    expect(new Set([first, second, third]).size).toBe(3);
    await tools.close();
    await gone(third);
    await expect(tools.listTools()).rejects.toThrow("closed");
  }, 120_000);

  it("costs a turn only its own tools when the server will not start, and is not tried at every round", async () => {
    const log = join(folder, "starts");
    const broken = source({ ...node("-e", "fs.appendFileSync(process.argv[1], '.')", log), retryDelayMs: Infinity });
    const { say, warnings } = withTools([broken, source({ command: join(folder, "missing") }), spy("own")]);
    const turn = await say("Go", calling("own"), calling("own"), { message: "Done." });
    expect([turn.message, offeredIn(turn.requests[0])]).toEqual(["Done.", ["own"]]);
    expect(warnings).toContainEqual(expect.stringMatching(/missing" is unavailable.*ENOENT/));
    expect(readFileSync(log, "utf8")).toBe(".");
  });

  it("gives up on a server that never answers, and lets a stopped turn go at once", async () => {
    const mute = node("-e", "process.stdin.resume()");
    await expect(source({ ...mute, connectTimeoutMs: 50 }).listTools()).rejects.toThrow("timed out");
    const waiting = withTools([source({ ...mute, connectTimeoutMs: Infinity })]);
    await expect(waiting.say({ message: "Hi", signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
      code: "aborted",
    });
  });

  it("uses a client that is handed in, and leaves it open", async () => {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport(node(fixture("lab-server"))));
    onTestFinished(() => client.close());
    const tools = source({ client });
    const turn = await withTools([tools]).say("Go", calling("unlock"), calling("peek"));
    expect(resultsOf(turn)).toEqual(["Unlocked.", "42"]);
    expect(turn.requests[0].system).toContain("Unlock before you peek.");
    await tools.close();
    expect((await client.callTool({ name: "peek" })).content).toMatchObject([{ text: "42" }]);
  });

  it.each([
    [{}, "one of `command`, `url` and `client`"],
    [{ command: "a", url: "http://127.0.0.1" }, "one of `command`"],
    [{ url: "localhost:3000" }, "starts with http"],
    [{ command: "a", aproval: true }, 'Did you mean "approval"'],
    [{ command: "a", approval: ["write_file"] }, "`overrides`"],
    [{ command: "a", allow: "read_file" }, "must be a list"],
  ])("refuses the options %j", (options, message) => {
    expect(() => new McpToolSource(options)).toThrow(message);
  });
});
