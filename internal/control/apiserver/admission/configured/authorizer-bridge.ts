import { parseFieldSelector } from "../../../../api/field-selector.ts";
import { StatusError } from "../../../../api/status.ts";
import { serviceAccountUser } from "../../../../api/user.ts";
import * as cel from "../../../../cel/index.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import type { Access } from "../../authz/authorizer.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { nameOf, namespaceOf } from "./attributes.ts";

class Unanswered extends Error {
  readonly question: cel.AccessQuestion;

  constructor(question: cel.AccessQuestion) {
    super("an expression waits for the authorizer");
    this.question = question;
  }
}

/**
 * An expression cannot wait, and an authorizer may have to. So a question that is new abandons the run, which starts
 * again once it has its answer. The cost of a question bounds how often.
 */
export class AuthorizerBridge {
  readonly inputs: Readonly<Record<string, cel.Value>>;
  readonly #request: AdmissionRequest;
  readonly #decisions = new Map<string, cel.AccessDecision>();

  constructor(request: AdmissionRequest) {
    this.#request = request;
    const decide: cel.Decide = (question) => {
      const decision = this.#decisions.get(JSON.stringify(question));
      if (decision === undefined) throw new Unanswered(question);
      return decision;
    };
    const { resource, subresource } = request;
    const subject = { group: resource.group, resource: resource.plural, subresource };
    this.inputs = {
      authorizer: cel.authorizerValue(decide),
      "authorizer.requestResource": cel.resourceCheckValue(decide, {
        ...subject,
        namespace: namespaceOf(request),
        name: nameOf(request),
      }),
    };
  }

  async run<T>(evaluate: () => T): Promise<T> {
    for (;;) {
      try {
        return evaluate();
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        this.#decisions.set(JSON.stringify(error.question), await this.#decide(error.question));
      }
    }
  }

  async #decide(question: cel.AccessQuestion): Promise<cel.AccessDecision> {
    const { serviceAccount: account } = question;
    const user = account ? serviceAccountUser(account.namespace, account.name) : this.#request.user;
    try {
      const { verdict, reason } = await this.#request.cluster.authorize(user, accessOf(question));
      return { allowed: verdict === "allow", reason };
    } catch (error) {
      return { allowed: false, error: messageOf(error) };
    }
  }
}

function accessOf(question: cel.AccessQuestion): Access {
  if ("path" in question) return { verb: question.verb, path: question.path };
  const { verb, group, resource: plural, subresource = "", namespace = "", name = "" } = question;
  const fieldSelector = readableSelector(question.fieldSelector ?? "");
  return { verb, group, version: "*", plural, subresource, namespace, name, fieldSelector };
}

/** A selector only narrows a question, so one that cannot be read is left out. */
function readableSelector(text: string): ReturnType<typeof parseFieldSelector> | undefined {
  try {
    return parseFieldSelector(text);
  } catch (error) {
    if (error instanceof StatusError) return undefined;
    throw error;
  }
}
