import { badRequestError } from "./status.ts";

export interface FieldRequirement {
  field: string;
  equals: boolean;
  value: string;
}

/** Reads a `fieldSelector` parameter, such as `spec.nodeName=a,status.phase!=Failed`. Throws a 400. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  const terms = text.match(/(?:\\.?|[^\\,])+/gs) ?? [];
  return terms.map((term) => {
    const operator = /!=|==|=/.exec(term);
    if (operator === null) throw badRequestError(`invalid selector: '${text}'; can't understand '${term}'`);
    const value = term.slice(operator.index + operator[0].length).replace(/\\.?|=/gs, (found) => {
      if (/^\\[\\,=]$/.test(found)) return found.slice(1);
      throw badRequestError(`invalid field selector: in a value, write '\\', ',' and '=' after a backslash: ${term}`);
    });
    return { field: term.slice(0, operator.index), equals: operator[0] !== "!=", value };
  });
}
