import { cleanText } from "../definition/text.js";
import { MASK } from "../definition/wording.js";
import { WayformError } from "../errors.js";
import type { Agent, AgentResponse, RespondParams, SessionState } from "../index.js";
import type { ChatReply } from "./chat-types.js";
import type { ClientView } from "./client-view.js";
import { locate, privateId } from "./find-session.js";
import type { HandlerOptions } from "./handler-options.js";
import { HttpError } from "./http-error.js";
import type { Caller } from "./identify.js";
import type { TurnControls } from "./live-turn.js";
import type { TurnRequest } from "./turn-request.js";
import { storedPositionOf } from "./ui-messages.js";

const MAX_UNSHARED = 10_000;

export interface Host {
  agent: Agent;
  options: HandlerOptions;
  view: ClientView;
  /** Chats whose session is known to have the chat's own id, by `privateId`. Their messages need no look-up. */
  unshared: Set<string>;
}

export interface Visit extends Caller {
  request: Request;
}

export function noSuchChat(): HttpError {
  return new HttpError(404, "session_not_found", "You have no chat with this id.");
}

/** Takes the turn that a request asks for, in the caller's own session. */
export async function playTurn(
  host: Host,
  visit: Visit,
  asked: TurnRequest,
  controls: TurnControls,
): Promise<ChatReply> {
  const { agent, options, view } = host;
  const { request, user } = visit;
  const { chatId, message, approval } = asked;
  const chat = { userId: user.userId, chatId };
  const position = storedPositionOf(asked.messageId);
  const key = privateId(chat);
  const isKnown = message !== undefined && position === undefined && host.unshared.has(key);
  const { session, isTaken } = isKnown ? { isTaken: false } : await locate(agent.sessions, chat);
  if (position !== undefined) {
    if (!session) throw noSuchChat();
    const stored = await storedReply(agent, session.id, position, message);
    return { id: chatId, message: stored, ...(await view.parts(session, session.asking, user)) };
  }
  if (approval) await checkApprover(host, visit, approval.id, session);
  const isOpening = message === undefined && !session;
  const params: RespondParams = {
    userId: user.userId,
    message,
    // A page that mounts twice must not be greeted twice.
    messageId: asked.messageId ?? (isOpening ? "opening:" : undefined),
    approval,
    context: await options.context?.(request, user),
    locale: (await options.locale?.(request, user)) ?? asked.locale,
    timeZone: (await options.timeZone?.(request, user)) ?? asked.timeZone,
    signal: controls.signal,
  };
  const respondIn = (sessionId: string) =>
    asked.streams && !asked.mayBeEdit && !isOpening
      ? drain(agent, { ...params, sessionId }, controls)
      : agent.respond({ ...params, sessionId });
  const respondApart = () => {
    if (!visit.newCookie || !asked.isFollowUp) return respondIn(key);
    throw new HttpError(401, "cookie_missing", "An anonymous chat needs its cookie, and the request had none.");
  };
  // Another user may also take the id between the look and the turn.
  let response = await (isTaken && !session
    ? respondApart()
    : respondIn(session?.id ?? chatId).catch((error) => {
        if (error instanceof WayformError && error.code === "forbidden") return respondApart();
        throw error;
      }));
  if (isOpening && !(await agent.sessions.get(response.session.id))) {
    // That was the stored greeting of a session that has since expired.
    response = await agent.respond({ ...params, sessionId: response.session.id, messageId: undefined });
  }
  if (host.unshared.size >= MAX_UNSHARED) host.unshared.clear();
  if (response.session.id === chatId) host.unshared.add(key);
  else host.unshared.delete(key);
  if (asked.mayBeEdit) await checkWasRead(agent, response.session.id, message ?? "");
  return view.reply(chatId, response, user);
}

async function drain(agent: Agent, params: RespondParams, { onText }: TurnControls): Promise<AgentResponse> {
  let response: AgentResponse | undefined;
  for await (const chunk of agent.respondStream(params)) {
    if (chunk.done) response = chunk;
    else onText(chunk.delta);
  }
  return response as AgentResponse;
}

async function checkApprover({ view, options }: Host, { user }: Visit, id: string, session?: SessionState) {
  if (!session) throw noSuchChat();
  const waiting = session.approvals?.find((approval) => approval.id === id);
  // For one that is not waiting, the agent repeats its first answer or refuses.
  if (waiting ? await view.canApprove(waiting, user) : options.canApprove) return;
  throw new HttpError(
    403,
    "approval_forbidden",
    "You may not decide this call: the server's `canApprove` says who may.",
  );
}

/** An edit keeps its message's id, so the agent gave the first answer again. That must not pass for an answer to it. */
async function checkWasRead(agent: Agent, sessionId: string, message: string): Promise<void> {
  const text = cleanText(message);
  const matches = (stored: string) =>
    stored.includes(MASK) ? stored.split(MASK).every((part) => text.includes(part)) : stored === text;
  const history = await agent.sessions.history(sessionId);
  if (history.some(({ role, content }) => role === "user" && matches(content))) return;
  throw new HttpError(
    409,
    "message_not_editable",
    "A sent message cannot be edited. Send the change as a new message.",
  );
}

/** A message from the history has lost its first id, and would run a second time if the agent were given it. */
async function storedReply(agent: Agent, sessionId: string, position: number, message?: string): Promise<string> {
  const page = await agent.sessions.history(sessionId, { before: position + 2, limit: 2 });
  const [said, reply] = page.filter((item) => item.position >= position);
  if (said?.content === message && reply?.role === "assistant" && !reply.interrupted) return reply.content;
  throw new HttpError(409, "reply_not_stored", "This message has no stored reply. Send it as a new message.");
}
