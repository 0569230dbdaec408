import type { NameRule } from "../../../api/names.ts";

const WORD = String.raw`[^ \t\r\n.,[\]$@{}]`;
const INDEX = String.raw`(?:\*|'[^'\],\n]*'|(?:-?\d+)?(?::(?:-?\d+)?){0,2})`;
const STEP = new RegExp(
  [
    "[ @$]",
    String.raw`\[\?\((?:[^)'"\n]|'[^'\n]*'|"[^"\n]*")*\)\]`,
    String.raw`\[(?:${INDEX},)*${INDEX}\]`,
    String.raw`\.\.(?!\.\.)`,
    String.raw`\.(?!\.)(?:\\.|${WORD})*`,
    String.raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?![\d.])`,
    String.raw`[\p{L}_]${WORD}*`,
    String.raw`'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"`,
  ].join("|"),
  "uy",
);
const MAX_LENGTH = 4096;

/** Whether kubectl's JSONPath could read this between braces. What a filter holds is not looked into. */
export const jsonPathErrors: NameRule = (path) => {
  if (path.length > MAX_LENGTH) return [`must be no more than ${MAX_LENGTH} characters`];
  const text = path.replace(/ +/g, " ").replace(/ ?, ?/g, ",");
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length && text[STEP.lastIndex] !== "}"; ) {
    if (!STEP.test(text)) return ["must be a JSONPath, as in 'spec.validations[0].expression'"];
  }
  return [];
};
