/** Far above real use. They bound the time and memory that a wrong or hostile file can cost. */
export const LIMITS = {
  /** Bytes in one YAML file. */
  recipeBytes: 256 * 1024,
  /** Bytes in a file that a recipe names, such as a model's `config.json`. */
  attachmentBytes: 8 * 1024 * 1024,
  /** Keys, values and punctuation in one YAML file. */
  tokens: 100_000,
  /** Maps and lists inside each other. */
  nesting: 64,
  /** Characters of keys and values in one file, once its aliases are expanded. */
  expandedSize: 512 * 1024,
  /** Files in one chain of `extends`. */
  extendsDepth: 16,
  /** Files that one recipe is merged from. */
  extendsFiles: 64,
  /** vLLM flags of one role or seat. */
  flags: 1000,
  /** Nodes in one job. */
  nodes: 4096,
  /** vLLM processes of one role. */
  processes: 8192,
  /** Nodes of all jobs together. */
  projectNodes: 50_000,
  /** Jobs in one project, counting each point of a matrix. */
  jobs: 5000,
  /** Seats and neighbours on one host. */
  seats: 256,
} as const;
