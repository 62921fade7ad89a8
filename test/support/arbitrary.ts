import fc from "fast-check";

export const SEEDED = { seed: 20_261_225, numRuns: 300 };

const TRICKY = [
  ...`' " \\ \` $ $( ) \${X} $$ {{ }} {% <% %> # ! * ? ~ & | ; < > [ ] { } , : - = @ % --- on no ~/ 010 1.10 1e3 22:22 2026-01-01 null done é 漢 😀 “ ’ <node-0>`.split(
    " ",
  ),
  ..." \n\r\t\u001b\u007f\u0085\u00a0\u2028\ufeff".split(""),
  ": ",
  " #",
];

/** Text made of what quoting gets wrong. No NUL, which no program can be given. */
export const trickyText = fc
  .array(fc.oneof(fc.constantFrom(...TRICKY), fc.string({ maxLength: 3 })), {
    maxLength: 6,
  })
  .map((parts) => parts.join(""));

export const someTexts = (count: number) =>
  fc.sample(trickyText, { ...SEEDED, numRuns: count });
