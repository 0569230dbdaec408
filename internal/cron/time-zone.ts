// Intl is more lenient than the time zone database: it ignores case, and takes offsets and names such as PST.
const AREAS =
  "Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Brazil|Canada|Chile|Etc|Europe|Indian|Mexico|Pacific|US";
const IN_AREA = new RegExp(`^(?:${AREAS})(?:/[A-Z][-+\\w]{0,13}){1,2}$`);
const WITHOUT_AREA = new Set(
  (
    "CET CST6CDT Cuba EET EST EST5EDT Egypt Eire GB GB-Eire GMT GMT+0 GMT-0 GMT0 Greenwich HST Hongkong Iceland Iran " +
    "Israel Jamaica Japan Kwajalein Libya MET MST MST7MDT NZ NZ-CHAT Navajo PRC PST8PDT Poland Portugal ROC ROK " +
    "Singapore Turkey UCT UTC Universal W-SU WET Zulu"
  ).split(" "),
);

/** Whether the IANA database has this name. */
export function isTimeZone(name: string): boolean {
  if (!IN_AREA.test(name)) return WITHOUT_AREA.has(name);
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    // An alias resolves to another name altogether.
    return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}

/** How far a zone's clocks are ahead of UTC at a moment, in milliseconds. */
export type OffsetAt = (epochMs: number) => number;

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** For a name that `isTimeZone` accepts, or `Local` for the host's zone. */
export function offsetsOf(timeZone: string): OffsetAt {
  // These two spare loading Intl's data.
  if (timeZone === "UTC" || timeZone === "Etc/UTC") return () => 0;
  if (timeZone === "Local") return (epochMs) => new Date(epochMs).getTimezoneOffset() * -60_000;
  const format = offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  offsetFormats.set(timeZone, format);
  return (epochMs) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(epochMs)) ?? [];
    return (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -60_000 : 60_000);
  };
}
