/** Where a stand-in for the metrics APIs files an answer: a request gets it only with the same selectors. */
export function answerKey(path: string, { labelSelector = "", metricLabelSelector = "" } = {}): string {
  return `${decodeURIComponent(path)} ${labelSelector} ${metricLabelSelector}`;
}
