import { digest } from "./digest.js";
import type { ChatUser, HandlerOptions } from "./handler-options.js";
import { HttpError } from "./http-error.js";

export interface Caller {
  user: ChatUser;
  isAnonymous: boolean;
  /** The `Set-Cookie` header for a visitor who came without the cookie. */
  newCookie?: string;
}

const COOKIE = "wayform_visitor";
const TOKEN = new RegExp(`(?:^|;)\\s*${COOKIE}=([0-9a-f-]{36})\\s*(?:;|$)`);
const YEAR_IN_SECONDS = 365 * 24 * 60 * 60;

export async function identify(request: Request, { authenticate, anonymous }: HandlerOptions): Promise<Caller> {
  const user = await authenticate?.(request);
  if (user && (user.userId ?? "") !== "") {
    if (typeof user.userId === "string") return { user, isAnonymous: false };
    throw new TypeError(`\`authenticate\` gave a \`userId\` of type ${typeof user.userId}. Give a string.`);
  }
  if (anonymous !== true)
    throw new HttpError(401, "unauthenticated", "Sign in first: the request names no known user.");
  const sent = request.headers.get("cookie")?.match(TOKEN)?.[1];
  const token = sent ?? crypto.randomUUID();
  // The user id is stored and logged, so it must not be the secret itself.
  const visitor = { user: { userId: `anonymous:${digest(token)}` }, isAnonymous: true };
  return sent ? visitor : { ...visitor, newCookie: cookieFor(token, request) };
}

function cookieFor(token: string, request: Request): string {
  const isSecure = request.url.startsWith("https:") || request.headers.get("x-forwarded-proto") === "https";
  return `${COOKIE}=${token}; Path=/; Max-Age=${YEAR_IN_SECONDS}; HttpOnly; SameSite=Lax${isSecure ? "; Secure" : ""}`;
}
