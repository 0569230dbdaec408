/** What one run of one expression may cost. */
export const PER_CALL_COST_LIMIT = 1_000_000;
/** What all the expressions that judge one object may cost together: a custom resource's rules, or a policy's. */
export const PER_OBJECT_COST_BUDGET = 10_000_000;

/** For building a list or a map, besides its elements. */
export const LIST_COST = 10;
export const MAP_COST = 30;
