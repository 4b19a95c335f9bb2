import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server that notes each request and refuses its key. `env` points every vendor's SDK at it. */
export async function refusingVendor() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(`${request.url} ${JSON.stringify(request.headers)} ${await text(request)}`);
    response.writeHead(401, { "content-type": "application/json" }).end('{"error":{"code":401,"message":"Bad key"}}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { requests, env: { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url } };
}
