import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ABSENT_FLAGS } from "./absent-flags.ts";
import { apiServerArgumentNames } from "./apiserver-arguments.ts";
import { variablesOf } from "./environment.ts";
import { AGENT_FLAGS } from "./node-flags.ts";
import { SERVER_FLAGS } from "./server-flags.ts";

/** The manual's tables of flags come from the flags. After changing one, run this file with `vitest run -u`. */

const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
const isShared = (name) => SERVER_FLAGS[name]?.help === AGENT_FLAGS[name]?.help;

function flagTable(flags, keep) {
  const rows = Object.entries(flags)
    .filter(([name]) => keep(name))
    .map(([name, flag]) => {
      const usage = `${flag.short ? `-${flag.short}, ` : ""}--${name}${flag.value ? ` ${flag.value.toUpperCase()}` : ""}`;
      const variable = variablesOf(name, flag).length > 1 ? ` Also ${code(flag.env)}.` : "";
      const help = flag.help.replace(/^./, (first) => first.toUpperCase()).replace(/[*~$]/g, "\\$&");
      return [code(usage) + (flag.repeatable ? " ..." : ""), `${help}.${variable}`];
    });
  return table(["Flag", "Meaning"], rows);
}

function absentTable(isRefused) {
  const flags = Object.entries(ABSENT_FLAGS).filter(([, flag]) => (flag.isRefused ?? false) === isRefused);
  const rows = Array.from(
    Map.groupBy(flags, ([, { help }]) => help),
    ([help, group]) => [group.map(([name]) => code(name)).join(", "), help],
  );
  return table(["Key", "Why, and what to do"], rows);
}

function apiServerTable() {
  const pages = {
    "[Authentication](authentication.md)":
      /^(anonymous|api-aud|authentication|enable-boot|oidc|requestheader|service-account|token)/,
    "[Authorization](authorization.md)": /^authorization/,
    "[Admission plugins](admission-plugins.md)": /admission/,
    "[Audit](audit.md)": /^audit/,
    "[Flow control](flow-control.md)": /request|fairness|^http2/,
    "[Security](security.md)": /^(encryption|tls|profiling)/,
    Below: /./,
  };
  const groups = Map.groupBy(apiServerArgumentNames(), (name) =>
    Object.keys(pages).find((page) => pages[page].test(name)),
  );
  return table(
    ["Explained in", "Names"],
    Object.keys(pages).map((page) => [page, groups.get(page).map(code).join(", ")]),
  );
}

const TABLES = {
  shared: () => flagTable(SERVER_FLAGS, isShared),
  server: () => flagTable(SERVER_FLAGS, (name) => !isShared(name)),
  agent: () => flagTable(AGENT_FLAGS, (name) => !isShared(name)),
  apiserver: apiServerTable,
  ignored: () => absentTable(false),
  refused: () => absentTable(true),
};

test.each([
  ["configuration.md", 4],
  ["k3s.md", 2],
])("docs/%s has today's flags", async (name, count) => {
  const path = join(import.meta.dirname, "../../docs", name);
  const text = await readFile(path, "utf8");
  const region = /(<!-- generated: (\w+) -->\n).*?(<!-- end -->)/gs;
  expect(text.match(region)).toHaveLength(count);
  await expect(
    text.replace(region, (_, start, key, end) => `${start}\n${TABLES[key]()}\n\n${end}`),
  ).toMatchFileSnapshot(path);
});
