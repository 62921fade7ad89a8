/** A file under edit. New lines get its own line ends, and its byte order mark stays out of the way. */
export class Source {
  text: string;
  readonly #mark: string;
  readonly #newline: string;

  constructor(text: string) {
    this.#mark = /^\ufeff*/.exec(text)?.[0] ?? "";
    this.#newline = /\r?\n/.exec(text)?.[0] ?? "\n";
    this.text = text.slice(this.#mark.length);
  }

  splice(start: number, end: number, text: string): void {
    const lines = text.replaceAll("\n", this.#newline);
    this.text = this.text.slice(0, start) + lines + this.text.slice(end);
  }

  columnOf(offset: number): number {
    return offset - this.text.slice(0, offset).lastIndexOf("\n") - 1;
  }

  /** Whether only indentation comes before it on its line. */
  startsLine(offset: number): boolean {
    return (
      this.text.slice(offset - this.columnOf(offset), offset).trim() === ""
    );
  }

  /** The offset of the next line break. */
  lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  result(): string {
    return this.#mark + this.text;
  }
}
