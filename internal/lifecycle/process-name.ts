import { writeFileSync } from "node:fs";

/** Node names its process `MainThread`, where `pgrep` and `top` look. `process.title` would also hide the flags from `ps`. */
export function nameProcess(name: string): void {
  try {
    writeFileSync("/proc/self/comm", name);
  } catch {
    // Without /proc, nothing can look for the name either.
  }
}
