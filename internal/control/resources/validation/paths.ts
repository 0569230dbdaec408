import { type FieldError, invalid } from "../../../api/field-error.ts";
import { when } from "./combinators.ts";

/** Checks of file paths. An unset path passes them all. */

export function checkNoBacksteps(path: string, file = ""): FieldError[] {
  return when(file.split("/").includes(".."), invalid(path, file, "must not contain '..'"));
}

/** A path that stays below the folder that it starts from. */
export function checkDescendingPath(path: string, file = ""): FieldError[] {
  return [
    ...when(file.startsWith("/"), invalid(path, file, "must be a relative path")),
    ...checkNoBacksteps(path, file),
  ];
}

/** A file that the kubelet writes into a volume, where names that start with `..` are its own. */
export function checkProjectedPath(path: string, file = ""): FieldError[] {
  const isReserved = file.startsWith("..") && !file.startsWith("../");
  return [...checkDescendingPath(path, file), ...when(isReserved, invalid(path, file, "must not start with '..'"))];
}
