import { badRequestError } from "../api/status.ts";

/** What an exec or an attach connects. */
export interface CommandStreams {
  stdin: boolean;
  stdout: boolean;
  stderr: boolean;
  tty: boolean;
}

// The kubelet's names for them differ from the API's.
const KUBELET_NAMES = [
  ["stdin", "input"],
  ["stdout", "output"],
  ["stderr", "error"],
  ["tty", "tty"],
] as const;

export function kubeletQueryOf(streams: CommandStreams): URLSearchParams {
  return new URLSearchParams(
    KUBELET_NAMES.filter(([key]) => streams[key]).map(([, name]): [string, string] => [name, "1"]),
  );
}

export function readKubeletStreams(query: URLSearchParams): CommandStreams {
  const streams = { stdin: false, stdout: false, stderr: false, tty: false };
  for (const [key, name] of KUBELET_NAMES) streams[key] = query.get(name) === "1";
  // A terminal has one output.
  if (streams.tty) streams.stderr = false;
  if (!streams.stdin && !streams.stdout && !streams.stderr) {
    throw badRequestError("you must specify at least 1 of stdin, stdout, stderr");
  }
  return streams;
}
