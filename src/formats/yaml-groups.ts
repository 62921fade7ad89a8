import { Document, type Node, type YAMLSeq } from "yaml";

/** One list for `yamlText`, with an empty line between the groups. */
export function yamlGroups(groups: readonly (readonly object[])[]): YAMLSeq {
  const list = new Document().createNode(groups.flat(), {
    aliasDuplicateObjects: false,
  }) as YAMLSeq<Node>;
  let start = 0;
  for (const group of groups) {
    const first = list.items[start];
    if (first && start > 0) first.spaceBefore = true;
    start += group.length;
  }
  return list;
}
