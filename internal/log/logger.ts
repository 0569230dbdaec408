import type { Clock } from "../clock/clock.ts";
import { messageOf } from "../errors/inspect.ts";

export type LogFields = Record<string, unknown>;
type Level = "debug" | "info" | "warn" | "error";

/** One line an event. Keep the message constant, and put names and other users' text in fields. */
export interface Logger extends Record<Level, (message: string, fields?: LogFields) => void> {
  /** The same log, with each line marked as this component's. */
  named(component: string): Logger;
}

export type LogFormat = "text" | "json";

export interface LoggerOptions {
  format?: LogFormat;
  clock: Clock;
  write: (line: string) => void;
  debug?: boolean;
}

export function createLogger(options: LoggerOptions, component = "proa"): Logger {
  const at =
    (level: Level) =>
    (message: string, fields: LogFields = {}): void => {
      const time = new Date(options.clock.nowMs()).toISOString();
      const given = Object.entries(fields).filter(([, value]) => value !== undefined);
      const render = options.format === "json" ? renderJson : renderText;
      options.write(`${render({ time, level, component, message }, given, options.debug === true)}\n`);
    };
  return {
    debug: options.debug === true ? at("debug") : () => {},
    info: at("info"),
    warn: at("warn"),
    error: at("error"),
    named: (name) => createLogger(options, name),
  };
}

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {}, named: () => silentLogger };

type Head = Record<"time" | "level" | "component" | "message", string>;

function renderText(
  { time, level, component, message }: Head,
  fields: [string, unknown][],
  withStack: boolean,
): string {
  const pairs = fields.map(([key, value]) => ` ${key}=${renderValue(value, withStack)}`);
  return `${time} ${level.toUpperCase()} ${component}: ${escapeControls(message)}${pairs.join("")}`;
}

function renderJson(head: Head, fields: [string, unknown][], withStack: boolean): string {
  const pairs = fields.map(([key, value]) => [
    key in head ? `field.${key}` : key,
    typeof value === "number" || typeof value === "boolean" ? value : textOf(value, withStack),
  ]);
  return escapeControls(JSON.stringify({ ...head, ...Object.fromEntries(pairs) }));
}

function renderValue(value: unknown, withStack: boolean): string {
  const text = textOf(value, withStack);
  return /^[\w./:@+-]+$/.test(text) ? text : escapeControls(JSON.stringify(text));
}

function textOf(value: unknown, withStack: boolean): string {
  if (value instanceof Error) return (withStack ? value.stack : undefined) ?? messageOf(value);
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

// A name or message that a user chose must not forge a line or drive the terminal.
export function escapeControls(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
