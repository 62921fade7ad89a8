/** The server's side of Envoy's ext_proc protocol, with bodies in FULL_DUPLEX_STREAMED mode. */
import type { ServerHttp2Stream } from "node:http2";

// Fields of ProcessingRequest, and those of ProcessingResponse that answer them.
const REQUEST_HEADERS = 2;
const BODIES = [4, 5];
const answerTo = (kind: number) => kind - 1;

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)];
}

/** A length-delimited protobuf field. */
function field(number: number, ...parts: (Buffer | string)[]): Buffer {
  const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const head = [(number << 3) | 2, ...varint(value.length)];
  return Buffer.concat([Buffer.from(head), value]);
}

/** A message's fields by number. Envoy sends only varints and length-delimited ones. */
function fieldsOf(message: Buffer): Map<number, Buffer | number> {
  const fields = new Map<number, Buffer | number>();
  let at = 0;
  const next = (): number => {
    const byte = message[at++]!;
    return byte < 128 ? byte : (byte & 127) + 128 * next();
  };
  while (at < message.length) {
    const [tag, value] = [next(), next()];
    const isBytes = (tag & 7) === 2;
    fields.set(tag >> 3, isBytes ? message.subarray(at, (at += value)) : value);
  }
  return fields;
}

type Route = (hasBody: boolean) => Record<string, string>;

function answer(message: Buffer, route: Route): Buffer {
  const fields = fieldsOf(message);
  const kind = [2, 3, 4, 5, 6, 7].find((number) => fields.has(number))!;
  const part = fieldsOf(fields.get(kind) as Buffer);
  if (kind === REQUEST_HEADERS) {
    const headers = Object.entries(route(!part.get(3))).map(([name, value]) =>
      field(1, field(1, field(1, name), field(3, value))),
    );
    return field(answerTo(kind), field(1, field(2, ...headers)));
  }
  if (!BODIES.includes(kind)) return field(answerTo(kind));
  const chunk = field(1, (part.get(1) as Buffer | undefined) ?? "");
  const isLast = Buffer.from([2 << 3, part.get(2) ? 1 : 0]);
  return field(answerTo(kind), field(1, field(3, field(3, chunk, isLast))));
}

/** Adds the headers that `route` gives to one request, and passes all else through. */
export function serveExtProc(stream: ServerHttp2Stream, route: Route): void {
  stream.respond(
    { ":status": 200, "content-type": "application/grpc" },
    { waitForTrailers: true },
  );
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
  stream.on("end", () => stream.end());
  let unread = Buffer.alloc(0);
  stream.on("data", (data: Buffer) => {
    unread = Buffer.concat([unread, data]);
    while (unread.length >= 5 && unread.length >= 5 + unread.readUInt32BE(1)) {
      const end = 5 + unread.readUInt32BE(1);
      const reply = answer(unread.subarray(5, end), route);
      const prefix = Buffer.alloc(5);
      prefix.writeUInt32BE(reply.length, 1);
      stream.write(Buffer.concat([prefix, reply]));
      unread = unread.subarray(end);
    }
  });
}
