import { forbiddenError, type StatusError } from "../../../api/status.ts";
import type { AdmissionRequest } from "./plugin.ts";

/** The 403 with which a plugin refuses a request. An object that has no name yet goes by its prefix. */
export function refusal({ resource, name, object }: AdmissionRequest, why: string): StatusError {
  return forbiddenError(resource, name || object?.metadata.name || object?.metadata.generateName || "", why);
}
