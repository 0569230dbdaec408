import { readTextIfPresent } from "../../files/read.ts";

const SETTINGS_FILE = "/etc/proa/service.env";

/** A variable that the installer has saved for the service, as scripts/lib/settings.sh quotes it. */
export async function readSavedSetting(name: string): Promise<string | undefined> {
  const lines = ((await readTextIfPresent(SETTINGS_FILE)) ?? "").split(/\r?\n/);
  const value = lines.findLast((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
  return value?.replace(/^"(.*)"$/, "$1").replaceAll(/\\([\\"$`])/g, "$1") || undefined;
}
