/** `import text from "./file?raw"` embeds a file at build time, so rendering never reads the disk. */
declare module "*?raw" {
  const text: string;
  export default text;
}
