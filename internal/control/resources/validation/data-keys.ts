import type { NameRule } from "../../../api/names.ts";

const MAX_KEY_BYTES = 253;

/** For the keys of ConfigMaps and Secrets, which become file names. */
export const dataKeyErrors: NameRule = (key) => [
  ...(Buffer.byteLength(key) > MAX_KEY_BYTES ? [`must be no more than ${MAX_KEY_BYTES} characters`] : []),
  ...(/^[-.\w]+$/.test(key) ? [] : ["must be made of letters, digits, '-', '_' and '.', as in 'app.conf'"]),
  ...(key === "." || key.startsWith("..") ? ["must not be '.' or start with '..'"] : []),
];
