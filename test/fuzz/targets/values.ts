import { splitBootstrapToken } from "../../../internal/api/bootstrap-token.ts";
import { parseDurationMs, parseDurationNanos } from "../../../internal/api/duration.ts";
import { parseFieldSelector } from "../../../internal/api/field-selector.ts";
import { parseIndexes } from "../../../internal/api/job-indexes.ts";
import { parseSelector } from "../../../internal/api/labels.ts";
import { parseApiVersion, parseKey } from "../../../internal/api/object.ts";
import { parseDateTime, parseLooseDuration } from "../../../internal/api/openapi-times.ts";
import { canonicalQuantity, parseQuantity } from "../../../internal/api/quantity.ts";
import { StatusError } from "../../../internal/api/status.ts";
import { parseRfc3339 } from "../../../internal/api/time.ts";
import { parseSchedule, ScheduleError } from "../../../internal/cron/schedule.ts";
import { OperatorError } from "../../../internal/errors/operator-error.ts";
import { parseJoinToken } from "../../../internal/join/token.ts";
import { parseEtcdEndpoints } from "../../../internal/kine/etcd/endpoints.ts";
import { parsePostgresEndpoint } from "../../../internal/kine/postgres/endpoint.ts";
import { parseCidr, parseIp } from "../../../internal/net/ip.ts";
import { parseLegacyCidr, parseLegacyIp } from "../../../internal/net/legacy.ts";
import { parseUrl } from "../../../internal/net/url.ts";
import { TEXT } from "../engine/text.ts";
import { SELECTORS } from "../samples.ts";

const TIMES = ["2025-01-02T03:04:05Z", "2024-02-29T23:59:59.123456789+05:30"];
const IPS = ["192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1"];
const CIDRS = ["192.0.2.0/24", "2001:db8::/64"];

const each = (...parsers) => ({ covers: parsers, run: (text) => parsers.map((parse) => parse(text)) });

export const targets = [
  { name: "quantities", seeds: ["100m", "-1.5Gi", "12e-3"], ...each(parseQuantity, canonicalQuantity) },
  {
    name: "durations",
    seeds: ["1h30m", "-1.5s", "3 days 2µs"],
    ...each(parseDurationNanos, parseDurationMs, parseLooseDuration),
  },
  { name: "times", seeds: TIMES, ...each(parseRfc3339, parseDateTime) },
  { name: "label selectors", seeds: SELECTORS, run: parseSelector, refusals: [StatusError] },
  { name: "field selectors", seeds: ["a.b=c,d!=e\\,f,g==h"], run: parseFieldSelector, refusals: [StatusError] },
  { name: "a Job's indexes", seeds: ["1,3-5,9"], run: (text) => parseIndexes(text, 1e5), covers: [parseIndexes] },
  { name: "keys and API versions", seeds: ["apps/v1"], ...each(parseKey, parseApiVersion) },
  {
    name: "cron schedules",
    seeds: ["*/5 1-3,7 ? jan-mar MON", "@every 1h30m", "@daily", "0 0 29 2 *"],
    run: parseSchedule,
    refusals: [ScheduleError],
  },
  { name: "addresses", seeds: [...IPS, ...CIDRS], ...each(parseIp, parseCidr, parseLegacyIp, parseLegacyCidr) },
  { name: "URLs", seeds: ["https://a:b@example.com:8443/c%20d?e=f#g", "//[fe80::1%25eth0]:80/", "a/b"], run: parseUrl },
  {
    name: "join tokens",
    seeds: [`K10${"ab".repeat(32)}::server:secret`, "abcdef.0123456789abcdef"],
    run: (text) => [splitBootstrapToken(text), parseJoinToken(text, "--token")],
    covers: [parseJoinToken],
    refusals: [OperatorError],
  },
  {
    name: "etcd endpoints",
    seeds: ["https://192.0.2.1:2379,https://[2001:db8::1]:2379"],
    run: parseEtcdEndpoints,
    refusals: [OperatorError],
  },
  {
    name: "PostgreSQL endpoints",
    seeds: ["postgres://ann:p%40ss@db.example.com:5432/proa?sslmode=require", "postgres://ann@[2001:db8::1]/proa"],
    run: (text) => parsePostgresEndpoint(text, {}),
    covers: [parsePostgresEndpoint],
    refusals: [OperatorError],
  },
].map((target) => ({ mutator: TEXT, ...target }));
