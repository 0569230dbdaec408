import { type Clock, sleep } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import { resultOf } from "./calls.ts";
import { isDescribedBy } from "./core/membership.ts";
import { ELECTION_MS, REQUEST_MS } from "./limits.ts";
import type { Member } from "./member.ts";

/** Resolves once the member votes under its present name and address, and has caught up with a quorum. */
export async function takeSeat(
  { member, clock, log }: { member: Member; clock: Clock; log: Logger },
  joinUrls: string[],
): Promise<void> {
  const { replica } = member;
  const members = () => replica.node.log.membership.members;
  const isSeated = (): boolean =>
    members().some((each) => each.id === replica.id && !each.isLearner && isDescribedBy(each, member.applicant));
  const apply = async (attempt: number): Promise<void> => {
    const { applicant } = member;
    const call = { kind: "join", applicant } as const;
    const others = members().filter(({ id }) => id !== applicant.id);
    const known = new Set([...joinUrls, ...others.map(({ peerUrl }) => peerUrl)]);
    const urls = [...known].filter((each) => each !== applicant.peerUrl);
    const url = urls[attempt % urls.length];
    const isDirect = url !== undefined && replica.node.leaderId === undefined;
    resultOf(await (isDirect ? member.callDirectly(url, undefined, call, 2 * REQUEST_MS) : member.calls.ask(call)));
  };
  let reported: string | undefined;
  for (let attempt = 0; ; attempt++) {
    try {
      if (!isSeated()) await apply(attempt);
      await replica.catchUp();
      if (isSeated()) return;
    } catch (error) {
      replica.signal.throwIfAborted();
      if (error instanceof OperatorError) throw error;
      const reason = messageOf(error);
      if (reason !== reported || attempt % 10 === 0) log.warn("waiting for the store's other members", { reason });
      reported = reason;
      await sleep(clock, ELECTION_MS / 2, replica.signal);
    }
  }
}
