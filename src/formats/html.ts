import { unicodeEscape, visible } from "./plain.js";

/** Users' text for an element's content or a quoted attribute. */
export function htmlText(text: string): string {
  return visible(text).replaceAll(
    /[&<>"']/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}

/** JSON that no text in it can break out of a `<script>` element with. */
export function scriptJson(value: unknown): string {
  return JSON.stringify(value).replaceAll(/[<>&\u2028\u2029]/g, unicodeEscape);
}
