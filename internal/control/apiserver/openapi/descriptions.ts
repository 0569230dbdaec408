import { isSea } from "node:sea";
import { gunzipSync } from "node:zlib";
import { readAsset } from "../../../assets/assets.ts";

/** By struct id, then by field name, with the struct's own under "". */
export type Descriptions = Record<string, Record<string, string | undefined> | undefined>;

/** Read for each document and not kept: clients cache the documents, and this takes a megabyte. */
export function loadDescriptions(): Descriptions {
  try {
    return JSON.parse(gunzipSync(readAsset("descriptions.json.gz")).toString());
  } catch (error) {
    if (isSea()) throw error;
    // Run from a checkout that has not been built, the schemas come without their text.
    return {};
  }
}
