import { expect, it, onTestFinished, vi } from "vitest";

it.each([
  ["tools", /needs approval.*approving refund.*check_refund -> \{"ok":true\}\nbot: Your 40 euros are on their way\.$/s],
  ["mcp", /menus_write_file \(needs approval\).*bot: Today we have onion soup\.$/s],
  ["tasks", /^task_start weather\ntask_start sight\n.*bot: Expect rain in Oslo, and see the Munch museum\. Spend/s],
  ["retrieval", /Dogs and cats are allowed.*How many guests.*source: Guest guide: Pets \(1\).*A room for 2\.$/s],
])(
  "runs the %s example",
  async (name, output) => {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await import(`../../examples/${name}.ts`);
    expect(log.mock.calls.map((words) => words.join(" ")).join("\n")).toMatch(output);
  },
  120_000,
);
