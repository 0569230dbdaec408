import { ExactInteger, isRecord } from "../../../api/json.ts";
import type { FieldType, ListType, ObjectType, ScalarType } from "./field-type.ts";
import { describeStep, itemStep, KEYLESS_STEP } from "./steps.ts";

const MAX_PROBLEMS = 100;

/** What keeps a value from being applied, such as `.spec.replica: field not declared in schema`. */
export function checkConfig(type: FieldType, value: unknown): string[] {
  const problems: string[] = [];
  check(type, value, "", (path, problem) => {
    if (problems.length < MAX_PROBLEMS) problems.push(`${path}: ${problem}`);
  });
  return problems;
}

type Report = (path: string, problem: string) => void;

function check(type: FieldType, value: unknown, path: string, report: Report): void {
  if (value === null || type.kind === "free") return;
  if (type.kind === "object") checkObject(type, value, path, report);
  else if (type.kind === "list") checkList(type, value, path, report);
  else if (!fits(type, value)) {
    report(path, `expected ${type.accepts === "any" ? "a scalar" : type.accepts}, got ${formOf(value)}`);
  }
}

function checkObject(type: ObjectType, value: unknown, path: string, report: Report): void {
  if (!isRecord(value)) {
    report(path, `expected map, got ${formOf(value)}`);
    return;
  }
  for (const [name, field] of Object.entries(value)) {
    const fieldType = type.declared(name) ?? type.others;
    if (fieldType === undefined) report(`${path}.${name}`, "field not declared in schema");
    else check(fieldType, field, `${path}.${name}`, report);
  }
}

function checkList(type: ListType, value: unknown, path: string, report: Report): void {
  if (!Array.isArray(value)) {
    report(path, `expected list, got ${formOf(value)}`);
    return;
  }
  const seen = new Set<string>();
  for (const [index, item] of value.entries()) {
    check(type.item, item, `${path}[${index}]`, report);
    if (type.relation === "atomic") continue;
    const step = itemStep(type, item);
    if (item === null) report(path, `element ${index}: an item of this list may not be null`);
    else if (step === KEYLESS_STEP)
      report(path, `element ${index}: set ${type.keys.map(({ name }) => name).join(", ")}`);
    else if (seen.has(step)) report(path, `duplicate entries for key ${describeStep(step)}`);
    seen.add(step);
  }
}

function fits({ accepts }: ScalarType, value: unknown): boolean {
  const form = formOf(value);
  return accepts === "any" ? form !== "list" && form !== "map" : form === accepts;
}

function formOf(value: unknown): string {
  if (Array.isArray(value)) return "list";
  if (isRecord(value)) return "map";
  return value instanceof ExactInteger ? "number" : typeof value;
}
