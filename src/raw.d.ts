/** `import text from "./file?raw"` embeds a file at build time, so rendering never reads the disk. */
declare module "*?raw" {
  const text: string;
  export default text;
}

/** `import files from "./path/*?folder"` does so for a folder's bash and Python files, by name. */
declare module "*?folder" {
  const files: Readonly<Record<string, string>>;
  export default files;
}
