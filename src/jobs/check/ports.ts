import type { Recipe } from "../../recipe/recipe.js";
import type { Port, Service } from "../../services/service.js";
import { jobCodes } from "../codes.js";

/** Reports the first node on which two ranges of ports meet. */
export function checkPorts(recipe: Recipe, services: readonly Service[]): void {
  const claims: Port[][] = [];
  for (const { node, ports } of services) {
    (claims[node] ??= []).push(
      ...ports.map((port) => ({ ...port, ...port.reserves })),
    );
  }
  for (const [node, list = []] of claims.entries()) {
    list.sort((a, b) => a.number - b.number);
    for (const [index, claim] of list.entries()) {
      const next = list[index + 1];
      if (claim.number + claim.count > (next?.number ?? 65_536)) {
        reportClash(recipe, node, claim, next);
        return;
      }
    }
  }
}

function reportClash(
  recipe: Recipe,
  node: number,
  claim: Port,
  other: Port | undefined,
): void {
  const message = other
    ? `on node ${node}, ${claimText(claim)} and ${claimText(other)} overlap`
    : `on node ${node}, ${claimText(claim)} passes port 65535`;
  const origin = other?.origin ?? claim.origin;
  if (origin) {
    const isTwin =
      claim.origin?.path === other?.origin?.path &&
      claim.number === other?.number;
    const hint = isTwin ? origin.twinHint : origin.hint;
    recipe.report(
      jobCodes["port-clash"],
      origin.path,
      message,
      hint,
      origin.focus,
    );
    return;
  }
  const moved = other && recipe.has(["ports", other.name]) ? other : claim;
  recipe.report(
    jobCodes["port-clash"],
    ["ports", moved.name],
    message,
    `move \`ports.${moved.name}\`; processes that share a node count up from each base`,
  );
}

function claimText({ name, number, count }: Port): string {
  return `\`${name}\` (${count > 1 ? `${number} to ${number + count - 1}` : number})`;
}
