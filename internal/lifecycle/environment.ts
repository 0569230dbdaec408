/** Call it once the settings are read. Some are secrets, and every child would inherit them. */
export function forgetSettingVariables(): void {
  for (const name of Object.keys(process.env)) if (name.startsWith("PROA_")) delete process.env[name];
}
