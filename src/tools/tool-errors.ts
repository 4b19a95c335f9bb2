import { WayformError } from "../errors.js";

/** A tool's definition is wrong. The message names the tool and the fix. */
export class ToolCreationError extends WayformError {
  override readonly name: string = "ToolCreationError";

  constructor(
    readonly toolId: string,
    problem: string,
    cause?: unknown,
  ) {
    super("tool_creation", `Tool "${toolId}": ${problem}`, { cause });
  }
}

/** A tool was given bad arguments, threw or timed out. */
export class ToolExecutionError extends WayformError {
  override readonly name: string = "ToolExecutionError";

  constructor(
    readonly toolId: string,
    problem: string,
    cause?: unknown,
  ) {
    super("tool_execution", `Tool "${toolId}" ${problem}`, { cause });
  }
}
