import {
  SELF_SUBJECT_REVIEWS,
  type SelfSubjectReview,
  TOKEN_REVIEWS,
  type TokenReview,
  type UserInfo,
} from "../../../api/generated/authentication-v1.ts";
import { badRequestError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { User } from "../../../api/user.ts";
import { authenticateToken } from "../../apiserver/authn/bearer-token.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { answered } from "../authorization/answered.ts";

export const tokenReviewStrategy: Strategy<TokenReview> = {
  resource: TOKEN_REVIEWS,
  async answer(review, { cluster }) {
    const { token, audiences } = review.spec;
    if (!token) throw badRequestError("spec.token must hold the token to review");
    const found = await authenticateToken(cluster, token, audiences);
    const status = found
      ? { authenticated: true, user: userInfo(found.user), audiences: found.audiences }
      : { ...review.status, authenticated: false, error: "invalid bearer token" };
    return answered(TOKEN_REVIEWS, { ...review, status });
  },
};

export const selfSubjectReviewStrategy: Strategy<SelfSubjectReview> = {
  resource: SELF_SUBJECT_REVIEWS,
  async answer(_, { cluster, user }) {
    const metadata = { creationTimestamp: formatTime(cluster.clock.nowMs()) };
    return answered(SELF_SUBJECT_REVIEWS, { metadata, status: { userInfo: userInfo(user) } });
  },
};

function userInfo({ username, uid, groups, extra }: User): UserInfo {
  return { username, uid, groups: [...groups], extra };
}
