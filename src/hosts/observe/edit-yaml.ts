// Sets one key in a YAML file, and keeps every other byte that can be kept.
import {
  isMap,
  isScalar,
  isSeq,
  parseDocument,
  type Pair,
  type ParsedNode,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import type { Path } from "../../recipe/tree.js";
import { yamlString } from "../../formats/yaml.js";
import { Source } from "./source.js";

export interface Setting {
  /** Missing maps on the way are made. A list's next index adds an item. */
  readonly path: Path;
  /** As YAML, on one line. */
  readonly value: string;
  readonly comment?: string;
  /** Text after the old value that goes with it. */
  readonly drop?: string;
}

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Undefined where the path leads through an alias, or into a list that the file does not have. */
export function editYaml(text: string, setting: Setting): string | undefined {
  const source = new Source(text);
  const trail = trailOf(source.text, setting.path);
  const node = trail.at(-1);
  const rest = setting.path.slice(trail.length - 1);
  const comment = setting.comment ? ` # ${setting.comment}` : "";
  const flow = trail.findIndex((step) => "flow" in step && step.flow);
  const isInFlow = flow >= 0 && flow < setting.path.length;
  if (!node) return undefined;
  if (rest.length === 0) replace(source, node, setting, isInFlow);
  else if (!canHold(node, rest)) return undefined;
  else if (node.flow) addToFlow(source, node, flowEntry(rest, setting.value));
  else addToBlock(source, node, blockLines(rest, setting.value + comment));

  if (isInFlow && comment) commentAbove(source, trail[flow - 1], setting, flow);
  return source.result();
}

/** The nodes from the root to as far along the path as the file goes. */
function trailOf(text: string, path: Path): ParsedNode[] {
  const trail: ParsedNode[] = [];
  let node = parseDocument(text, { schema: "failsafe" }).contents;
  for (let depth = 0; node; depth += 1) {
    trail.push(node);
    const key = path[depth];
    node =
      (isMap(node) && pairOf(node, key)?.value) ||
      (isSeq(node) && typeof key === "number" && node.items[key]) ||
      null;
  }
  return trail;
}

function pairOf(
  map: YAMLMap.Parsed,
  key: Path[number] | undefined,
): Pair<ParsedNode, ParsedNode | null> | undefined {
  return map.items.find((p) => isScalar(p.key) && p.key.source === key);
}

function canHold(node: ParsedNode, [key, ...below]: Path): node is Collection {
  if (below.some((step) => typeof step === "number")) return false;
  if (isSeq(node)) return key === node.items.length;
  // A new map would hide the one that `<<` brings in.
  return isMap(node) && !(below.length > 0 && pairOf(node, "<<"));
}

function replace(
  source: Source,
  node: ParsedNode,
  setting: Setting,
  isInFlow: boolean,
): void {
  const { value, comment, drop = "" } = setting;
  const [start, end] = node.range;
  const dropped = source.text.startsWith(drop, end) ? drop.length : 0;
  // An empty value has no space of its own around it.
  const before = source.text[start - 1] === ":" ? " " : "";
  const after = source.text[end] === "#" ? " " : "";
  const endsLine = source.lineEnd(end) === end;
  const note = endsLine && comment && !isInFlow ? ` # ${comment}` : after;
  source.splice(start, end + dropped, before + value + note);
}

function blockLines([key, ...below]: Path, value: string): string[] {
  const inner = below.length > 0 ? blockLines(below, value) : [];
  if (typeof key === "number") {
    return inner.map((line, at) => (at === 0 ? "- " : "  ") + line);
  }
  const label = `${yamlString(key ?? "")}:`;
  return inner.length === 0
    ? [`${label} ${value}`]
    : [label, ...inner.map((line) => `  ${line}`)];
}

function flowEntry([key, ...below]: Path, value: string): string {
  const inner = below.length > 0 ? `{ ${flowEntry(below, value)} }` : value;
  return typeof key === "string" ? `${yamlString(key)}: ${inner}` : inner;
}

function addToBlock(source: Source, node: Collection, lines: string[]): void {
  const indent = " ".repeat(source.columnOf(node.range[0]));
  const at = source.lineEnd(contentEnd(source, node));
  source.splice(at, at, lines.map((line) => `\n${indent}${line}`).join(""));
}

function addToFlow(source: Source, node: Collection, entry: string): void {
  const last = node.items.at(-1);
  if (!last) {
    source.splice(node.range[0] + 1, node.range[0] + 1, entry);
    return;
  }
  const first = "key" in last ? last.key : last;
  const end = contentEnd(source, "key" in last ? (last.value ?? first) : last);
  const lineEnd = source.lineEnd(end);
  const isListed =
    source.startsLine(first.range[0]) &&
    /^\s*,\s*(?:#.*)?$/.test(source.text.slice(end, lineEnd));
  if (isListed) {
    const indent = " ".repeat(source.columnOf(first.range[0]));
    source.splice(lineEnd, lineEnd, `\n${indent}${entry},`);
  } else source.splice(end, end, `, ${entry}`);
}

/** Where a node's last value ends. Its range may run on over comments and blank lines. */
function contentEnd(source: Source, node: ParsedNode): number {
  const last = (isMap(node) || isSeq(node)) && !node.flow && node.items.at(-1);
  if (!last) return source.text.slice(0, node.range[1]).trimEnd().length;
  return contentEnd(source, "key" in last ? (last.value ?? last.key) : last);
}

/** Inside braces there is no room for a comment, so it goes above the key that holds them. */
function commentAbove(
  source: Source,
  parent: ParsedNode | undefined,
  { path, comment }: Setting,
  depth: number,
): void {
  const at = isMap(parent) && pairOf(parent, path[depth - 1])?.key.range[0];
  if (typeof at !== "number" || !source.startsLine(at)) return;
  const indent = " ".repeat(source.columnOf(at));
  const subject = path.slice(depth).join(".");
  source.splice(at, at, `# ${subject}: ${comment}\n${indent}`);
}
